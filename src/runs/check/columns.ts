import { BackfillError } from '../../errors';
import { checkQueries } from '../../load/checks/queries';
import type { Work } from '../../load/job';
import { stageRows, type Stage } from '../../load/stage';
import { sqlState } from '../../postgres/errors';
import { identifier } from '../../postgres/sql';
import { requireColumn } from '../../postgres/table';
import { columnFor, type Source, type SourceColumn } from '../../sources/source';
import { insertIntoStage } from '../../sources/sql/insert';
import { fault, probe, type Finding } from './finding';

const QUERY_CANCELED = '57014';

/** Stages no rows under the source's columns, which puts them through the tests of a real load. */
export async function checkColumns(work: Work): Promise<Finding[]> {
  const { db, source, table, writable, pipeline } = work;
  const described = await source.describe?.(work);
  const columns = described?.map(({ name }) => columnFor({ table, columns: writable }, name)) ?? null;
  const empty: Source = { inDatabase: false, fill: () => Promise.resolve({ rows: 0, columns }) };
  const stage = await stageRows({ ...work, source: empty });
  for (const name of pipeline.checks.notNull)
    requireColumn(
      { name: columns ? 'the source' : table.name, columns: stage.columns },
      name,
      'checks.notNull',
    );

  const findings: Finding[] = [];
  for (const column of source.inDatabase ? (described ?? []) : [])
    findings.push(...(await probe(db, () => checkType(work, stage, column))));
  for (const [name, sql] of Object.entries(pipeline.checks.sql))
    findings.push(...(await probe(db, () => checkQuery(work, stage, name, sql))));
  return findings;
}

async function checkType(work: Work, stage: Stage, column: SourceColumn): Promise<Finding[]> {
  const none = `(select null::${column.type} as ${identifier(column.name)} where false)`;
  const request = { ...work, stage: stage.sql, columns: work.writable };
  await insertIntoStage(request, none, [column], (insert) => work.db.result(insert));
  return [];
}

/** A query that objects to the empty stage, or that takes long, has at least been understood. */
async function checkQuery(work: Work, stage: Stage, name: string, sql: string): Promise<Finding[]> {
  const { db, pipeline } = work;
  await db.execute(`set local statement_timeout = '2s'`);
  try {
    await checkQueries(
      { ...work, pipeline: { ...pipeline, checks: { notNull: [], sql: { [name]: sql } } } },
      stage,
    );
    return [];
  } catch (error) {
    if (!(error instanceof BackfillError) || error.code === 'unreachable') throw error;
    const state = sqlState(error);
    // Class 22 is about values, such as a division by the count of no rows.
    if (error.code === 'check_failed' || state === QUERY_CANCELED || state.startsWith('22')) return [];
    return [fault(state ? `checks.sql.${name}: ${error.message}` : error.message, error.code)];
  }
}

import { createStage } from '../../load/stage';
import { findPipeline, timeZoneOf } from '../../pipeline/project';
import { copyBetween } from '../../postgres/copy-between';
import { columnList, everyRow } from '../../postgres/rows';
import { requireTable, storedColumns } from '../../postgres/table';
import { transaction } from '../../postgres/transaction';
import type { RunContext } from '../context';
import { contrastOf, rewritePairs } from './contrast';
import type { Contrast } from './report';

const BEFORE = 'pg_temp.backfill_before';
const AFTER = 'pg_temp.backfill_after';

/** What `work` did to the pipeline's table, by the table's own account; null if nothing. */
export function changesDuring(
  { database, project }: RunContext,
  name: string,
  work: () => Promise<void>,
): Promise<Contrast | null> {
  const pipeline = findPipeline(project, name);
  const { key } = pipeline.target;
  return database.useUnpooled((db) =>
    transaction(db, { timeZone: timeZoneOf(pipeline) }, async () => {
      const table = await requireTable(db, pipeline.target.table);
      const columns = storedColumns(table);
      await db.execute(createStage(BEFORE, columns));
      // Read on another connection, so that this one holds no lock for a swap to wait on.
      await db.aside((reader) =>
        transaction(reader, { readOnly: true }, () =>
          copyBetween(reader, `select ${columnList(columns)} from ${table.sql}`, db, BEFORE),
        ),
      );
      await work();
      const rows = await db.execute(
        `create temp table ${AFTER} on commit drop as select ${columnList(columns)} from ${table.sql}`,
      );
      const sides = {
        db,
        table: { ...table, sql: BEFORE },
        scope: everyRow,
        stage: { sql: AFTER, columns, rows },
      };
      const paired = columns.filter((column) => Array.isArray(key) && key.includes(column.name));
      return contrastOf(db, rewritePairs(sides, paired), columns);
    }),
  );
}

import type { Work } from '../../load/job';
import { layoutOf } from '../../load/layout';
import type { Pipeline, Project } from '../../pipeline/schema';
import { findTable, sharesRows, type Table } from '../../postgres/table';
import { names } from '../../text';
import { configuredEnds, keysOf } from '../range';
import { probe, warning, type Finding } from './finding';

const EVENTS = {
  overwrite: ['insert', 'update', 'delete'],
  upsert: ['insert', 'update'],
  update: ['update'],
  append: ['insert'],
};

/** What the table will do to a load. Whether a trigger spoils it shows only in the write, which then fails its window. */
export async function checkReactions({ db, table, reactions, latestBy, pipeline }: Work): Promise<Finding[]> {
  const { mode } = pipeline.target;
  const findings = reactions.hooks.map(({ kind, name, events, assigns }) => {
    const inRun = events.filter((event) => EVENTS[mode].includes(event));
    const fires = `the ${kind} ${name} on ${table.name} fires on ${inRun.length > 0 ? inRun.join(', ') : `${events.join(', ')}, and so at most in an undo`}`;
    const spoilsVersion =
      latestBy &&
      assigns.includes(latestBy.name) &&
      inRun.length > 0 &&
      (mode === 'upsert' || mode === 'update');
    return warning(
      `${fires}${assigns.length > 0 ? `, and sets ${names(assigns)}` : ''}${spoilsVersion ? "; a window in which it replaces the source's value of target.latestBy is refused, so keep that version in another column" : ''}`,
    );
  });
  const parts = async (oids: number[]): Promise<string> =>
    (
      await db.rows<{ name: string }>(
        'select oid::regclass::text as name from unnest($1::oid[]) oid limit 3',
        [oids],
      )
    )
      .map(({ name }) => name)
      .join(', ');
  if (reactions.heirs.length > 0)
    findings.push(
      warning(
        `other tables inherit from ${table.name}, such as ${await parts(reactions.heirs)}: new rows go to the parent, and a window that would remove a row of theirs is refused`,
      ),
    );
  if (reactions.foreign.length > 0)
    findings.push(
      warning(
        `${table.name} has foreign tables as parts, such as ${await parts(reactions.foreign)}; a window that would write to one is refused`,
      ),
    );
  return findings;
}

/** Warns of other pipelines whose rows this one would remove, or that would remove its rows. */
export async function checkRivals(work: Work, { pipelines }: Project): Promise<Finding[]> {
  const { db, table, pipeline } = work;
  const findings: Finding[] = [];
  for (const other of pipelines) {
    const modes = [pipeline.target.mode, other.target.mode];
    if (other.name === pipeline.name || !modes.includes('overwrite') || modes.includes('update')) continue;
    // Whatever is wrong with the other pipeline is reported as its own finding.
    const found = await probe(db, async () => {
      const theirs = await findTable(db, other.target.table);
      if (!theirs || !(await sharesRows(db, table, [theirs.oid])) || (await areApart(work, other, theirs)))
        return [];
      return [
        warning(
          `the pipeline ${other.name} writes the same rows of ${table.name}, and an overwrite removes what the other wrote; give each its own keys with window.by, or its own table`,
        ),
      ];
    });
    findings.push(...found.filter(({ level }) => level === 'warning'));
  }
  return findings;
}

async function areApart(work: Work, other: Pipeline, table: Table): Promise<boolean> {
  const { db, grid, pipeline, keyColumn } = work;
  const layout = layoutOf(other, table);
  if (grid.axis === 'id' && grid.column !== null && grid.column === layout.grid.column) {
    const [ours, theirs] = [
      await configuredEnds(db, pipeline, work, 0),
      await configuredEnds(db, other, layout, 0),
    ];
    if (
      (ours.hi !== undefined && ours.hi <= theirs.lo!) ||
      (theirs.hi !== undefined && theirs.hi <= ours.lo!)
    )
      return true;
  }
  if (!keyColumn || grid.keyColumn !== layout.grid.keyColumn) return false;
  const keys = (values: string): string =>
    `select key::${keyColumn.castType} ${keyColumn.collation ? `collate ${keyColumn.collation}` : ''} from unnest(${values}::text[]) key`;
  return !(await db.execute(`${keys('$1')} intersect ${keys('$2')}`, [
    await keysOf(db, pipeline, work),
    await keysOf(db, other, layout),
  ]));
}

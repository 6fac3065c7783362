import { verbsOf } from '../../config/modes';
import { columnNames } from '../../postgres/rows';
import { identifier } from '../../postgres/sql';
import { namedKey, type Work } from '../../stage/job';
import { names } from '../../text';
import { placingColumns } from '../../windows/window';
import { fault, probeAll, warning, type Finding } from '../findings';
import { expectStrategies } from './estimate';
import { probeChildPrivileges, probeSequencePrivileges, probeTablePrivileges } from './privileges';
import type { TableWork } from './publish';

export function preflightTable(work: TableWork): Promise<Finding[]> {
  return probeAll(work, [
    probeSwap,
    probeTablePrivileges,
    probeChildPrivileges,
    probeSequencePrivileges,
    probeReactions,
    probeIndexes,
  ]);
}

async function probeSwap({ db, job, window }: TableWork): Promise<Finding[]> {
  return (await expectStrategies(db, job, [window])).refusals.map(({ message, code }) =>
    fault(message, code),
  );
}

/** What the table will do to a load. Whether a trigger spoils it shows only in the write, which then fails its window. */
async function probeReactions({ db, job }: TableWork): Promise<Finding[]> {
  const { table, reactions, latestBy, pipeline } = job;
  const { mode } = pipeline;
  const findings = reactions.hooks.map(({ kind, name, events, assigns }) => {
    const inRun = events.filter((event) => verbsOf(mode).some((verb) => verb === event));
    const fires = `the ${kind} ${name} on ${table.name} fires on ${inRun.length > 0 ? inRun.join(', ') : `${events.join(', ')}, and so at most in an undo`}`;
    const spoilsVersion = latestBy && assigns.includes(latestBy.name) && inRun.length > 0 && mode.merges;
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

/** The columns by which a part of the table can be found: those that lead an index or a partition key. */
const LEADING = `
  with recursive tree(oid) as (select $1::oid union all select inhrelid from pg_inherits join tree on inhparent = tree.oid)
  select distinct attname as name from tree join pg_attribute on attrelid = tree.oid
  where attnum in (select indkey[0] from pg_index where indrelid = tree.oid and indisvalid and indpred is null
                   union all select partattrs[0] from pg_partitioned_table where partrelid = tree.oid)`;

/** Warns where each window would read the whole table. */
async function probeIndexes(work: Work): Promise<Finding[]> {
  const { db, job } = work;
  const { table, grid, pipeline } = job;
  const leading = (await db.rows<{ name: string }>(LEADING, [table.oid])).map(({ name }) => name);
  const placing = placingColumns(grid);
  const key = pipeline.mode.removes ? [] : columnNames(namedKey(work.job));
  const needs = [
    { role: 'the window column', columns: placing },
    { role: 'target.key', columns: key.join() === placing.join() ? [] : key },
  ];
  return needs
    .filter(({ columns }) => columns.length > 0 && !columns.some((name) => leading.includes(name)))
    .map(({ role, columns }) =>
      warning(
        `no index of ${table.name} begins with ${role} ${names(columns)}, so a window may read the whole table; add one: create index${table.partitioned ? '' : ' concurrently'} on ${table.name} (${columns.map((name) => identifier(name)).join(', ')})`,
      ),
    );
}

import { BackfillError } from '../../../errors';
import { wasLoadedInOrder } from '../../../ledger/order';
import type { Precedent } from '../../../ledger/states';
import type { Connection } from '../../../postgres/connection';
import { everyRow, field, rowText, type Scope } from '../../../postgres/rows';
import { identifier } from '../../../postgres/sql';
import type { Column } from '../../../postgres/table';
import { peek, readOnly } from '../../../postgres/transaction';
import { columnFor } from '../../../sources/source';
import { seeded } from '../../../sources/sql/pinned-query';
import { readingOf } from '../../../stage/job';
import { STAGING_SETTINGS } from '../../../stage/stage';
import { currentSite, findSite } from '../partitions/site';
import type { Load } from '../publish';
import { SMALL_WINDOW } from '../write/diff';

// Staging a large window costs more than a cheap query does. So the first rows of such a query are compared with the
// table's, to see whether all may be unchanged. That decides nothing, and a shortcut that fails leaves no trace.

/** A query whose first rows are the table's, in the same order. */
export interface Glimpse {
  precedent: Precedent;
  /** The table's columns that it supplies, in the table's order. */
  columns: Column[];
  /** The query's rows and the window's stored ones, both with those columns' types, as SQL to select from. */
  fresh: string;
  stored: string;
}

const FIRST_ROWS = 400;

/** In the planner's units, for each row. A scan takes about 0.04, and a call of a user's function 0.25. */
const CHEAP = 0.2;

/** Steps that pass each row on as it comes, or that only hold the other side of a join. */
const STREAMING =
  /^((Seq|Index|Index Only|Bitmap Heap|Bitmap Index|Subquery) Scan|Append|Nested Loop|Hash Join|Merge Join|Hash|Materialize|Memoize)$/;

/** Nothing where the shortcut does not apply. It leaves no lock. */
export async function glimpseQuery(
  load: Load,
  precedent: Precedent | undefined,
): Promise<Glimpse | undefined> {
  const { db, job, window } = load;
  if (precedent?.label !== window.label || precedent.rows <= SMALL_WINDOW || !isPlainOverwrite(load))
    return undefined;
  if (!(await wasLoadedInOrder(db, job.owner, window.label))) return undefined;
  await db.batch(STAGING_SETTINGS);
  return unlessRefused(db, () => peek(db, () => compareFirstRows(load, precedent)));
}

function isPlainOverwrite({ job: { pipeline, source, notes, deleteFlag } }: Load): boolean {
  return (
    pipeline.mode.removes &&
    pipeline.target.strategy !== 'swap' &&
    source.inDatabase &&
    !pipeline.allowNondeterminism &&
    notes.columns.length === 0 &&
    !deleteFlag
  );
}

/** Takes back all that `work` did if it meets a lasting fault, which the usual way will then meet too, and explain. */
export async function unlessRefused<T>(db: Connection, work: () => Promise<T>): Promise<T | undefined> {
  await db.execute('savepoint shortcut');
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BackfillError) || error.retryable || db.signal.aborted) throw error;
    await db.batch(['rollback to shortcut', 'release shortcut']);
    return undefined;
  }
}

async function compareFirstRows(load: Load, precedent: Precedent): Promise<Glimpse | undefined> {
  const { db, job } = load;
  const reading = readingOf(load);
  const [supplied, query] = [await job.source.describe!(reading), await job.source.query!(reading)];
  const types = new Map(
    supplied.map(({ name, type }) => [columnFor({ table: job.table, columns: job.writable }, name), type]),
  );
  // A cast of text such as 'today' would read the real clock.
  if ([...types].some(([{ category }, type]) => category === 'D' && !/^(date|time)/.test(type)))
    return undefined;
  if (!(await isCheap(db, query, precedent.rows))) return undefined;

  const columns = job.writable.filter((column) => types.has(column));
  const { table, scope } = await placeOfRows(load);
  const fresh = `(select ${typed(columns)} from ${query} t)`;
  const stored = `(select ${typed(columns)} from ${table} t where ${scope('t')})`;
  // A LIMIT on the queries themselves could give them other plans, and so another order.
  const first = (side: string): string =>
    `array(select ${rowText('t', columns)} from ${side} t limit ${FIRST_ROWS})`;
  const { rows } = await seeded(reading, () =>
    readOnly(
      db,
      `with backfill_fresh as materialized ${fresh}, backfill_stored as materialized ${stored}
       select ${first('backfill_fresh')} = ${first('backfill_stored')} as alike`,
    ),
  );
  return (rows[0] as { alike: boolean }).alike ? { precedent, columns, fresh, stored } : undefined;
}

/** Equal rows then have equal bytes, which also say of what types and collations they are. */
function typed(columns: readonly Column[]): string {
  return columns
    .map((column) => {
      const collation = column.collation ?? (column.category === 'S' ? '"default"' : null);
      return `${field('t', column)}::${column.castType}${collation ? ` collate ${collation}` : ''} as ${identifier(column.name)}`;
    })
    .join(', ');
}

interface PlanStep {
  'Node Type': string;
  'Startup Cost': number;
  'Total Cost': number;
  'Plan Rows': number;
  'Subplan Name'?: string;
  Plans?: PlanStep[];
}

/** Whether its first rows cost next to nothing, and all of them less than staging them does. */
async function isCheap(db: Connection, query: string, rows: number): Promise<boolean> {
  const explained = await readOnly(db, `explain (format json) select * from ${query} source`);
  const [{ Plan: plan }] = (explained.rows[0] as { 'QUERY PLAN': [{ Plan: PlanStep }] })['QUERY PLAN'];
  const streams = (step: PlanStep): boolean =>
    STREAMING.test(step['Node Type']) && !step['Subplan Name'] && (step.Plans ?? []).every(streams);
  // A planner that expects far too few rows knows nothing of their cost either.
  const expected = plan['Plan Rows'];
  return (
    streams(plan) &&
    expected >= rows / 10 &&
    plan['Total Cost'] <= CHEAP * Math.min(rows, expected) &&
    plan['Startup Cost'] <= plan['Total Cost'] / 4
  );
}

/** The window's own partition, if this role may read it: that keeps out of the way of other windows' swaps. */
async function placeOfRows(load: Load): Promise<{ table: string; scope: Scope }> {
  const { db, job, scope } = load;
  const site = await currentSite(load, findSite(load, job.partitions));
  const isOurs =
    'leaf' in site &&
    site.leaf &&
    !(await db.execute(
      `select from pg_class where oid = any ($1::oid[]) and (relrowsecurity or not pg_has_role(relowner, 'usage'))`,
      [[...site.path, site.leaf].map(({ oid }) => oid)],
    ));
  return isOurs ? { table: site.leaf!.sql, scope: everyRow } : { table: job.table.sql, scope };
}

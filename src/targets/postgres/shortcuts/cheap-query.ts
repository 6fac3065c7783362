import type { Precedent } from '../../../ledger/states';
import type { Connection } from '../../../postgres/connection';
import { everyRow, field, type Scope } from '../../../postgres/rows';
import { identifier } from '../../../postgres/sql';
import type { Column } from '../../../postgres/table';
import { readOnly } from '../../../postgres/transaction';
import { columnFor, type SourceColumn } from '../../../sources/source';
import { readingOf } from '../../../stage/job';
import { currentSite, findSite } from '../partitions/site';
import type { Load } from '../publish';

/** A window's query that costs less to run than its rows do to stage. */
export interface CheapQuery {
  precedent: Precedent;
  /** As it is written, and what it supplies. */
  query: string;
  supplied: SourceColumn[];
  /** The table's columns that it supplies, in the table's order. */
  columns: Column[];
  /** The query's rows and the window's stored ones, both with those columns' types, as SQL to select from. */
  fresh: string;
  stored: string;
  /** Its values then depend on the order of its rows, which a join with it could change. */
  drawsRandom: boolean;
}

/** In the planner's units, for each row. A scan takes about 0.04, and a call of a user's function 0.25. */
const CHEAP = 0.2;

/** Steps that pass each row on as it comes, or that only hold the other side of a join. */
const STREAMING =
  /^((Seq|Index|Index Only|Bitmap Heap|Bitmap Index|Subquery) Scan|Append|Nested Loop|Hash Join|Merge Join|Hash|Materialize|Memoize)$/;

/** Nothing if the job's query is not one. */
export async function findCheapQuery(load: Load, precedent: Precedent): Promise<CheapQuery | undefined> {
  const { db, job } = load;
  const reading = readingOf(load);
  const [supplied, query] = [await job.source.describe!(reading), await job.source.query!(reading)];
  const types = new Map(
    supplied.map(({ name, type }) => [columnFor({ table: job.table, columns: job.writable }, name), type]),
  );
  // A cast of text such as 'today' would read the real clock.
  if ([...types].some(([{ category }, type]) => category === 'D' && !/^(date|time)/.test(type)))
    return undefined;
  const plan = await planOf(db, query);
  if (!isCheap(plan, precedent.rows)) return undefined;

  const columns = job.writable.filter((column) => types.has(column));
  const { table, scope } = await placeOfRows(load);
  const fresh = `(select ${typed(columns)} from ${query} t)`;
  const stored = `(select ${typed(columns)} from ${table} t where ${scope('t')})`;
  const drawsRandom = /\brandom(_normal)?\(/.test(JSON.stringify(plan));
  return { precedent, query, supplied, columns, fresh, stored, drawsRandom };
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

async function planOf(db: Connection, query: string): Promise<PlanStep> {
  const { rows } = await readOnly(db, `explain (verbose, format json) select * from ${query} source`);
  return (rows[0] as { 'QUERY PLAN': [{ Plan: PlanStep }] })['QUERY PLAN'][0].Plan;
}

/** Whether its first rows cost next to nothing, and all of them less than staging them does. */
function isCheap(plan: PlanStep, rows: number): boolean {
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

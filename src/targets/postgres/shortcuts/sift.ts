import { columnList, differs, field, rowHash, sameKey, type Scope } from '../../../postgres/rows';
import { storedColumns, type Column } from '../../../postgres/table';
import { readOnly } from '../../../postgres/transaction';
import { seeded } from '../../../sources/sql/pinned-query';
import { stagingStatement } from '../../../sources/sql/source-query';
import { fillRequestOf, readingOf } from '../../../stage/job';
import { columnDefinitions, createStage, stageOf, type Stage } from '../../../stage/stage';
import type { Load } from '../publish';
import { findTellingColumn, SAMPLE_ROWS } from '../write/matching';
import type { CheapQuery } from './cheap-query';

/** The query's rows and the table's, once those that are equal have been paired off. */
export interface Sifted {
  /** The digest is there if an undo needs it, and the query supplies whole rows. */
  paired: { rows: number; digest: string | null };
  /** The query's rows that the table lacks. */
  lacking: Stage;
  /** The stored rows that the query lacks. A later version of one is not in the scope. */
  surplus: { rows: number; scope: Scope };
}

/** Joins the query to the table. Nothing unless some column tells the stored rows apart, and none has two partners. */
export async function sift(load: Load, query: CheapQuery): Promise<Sifted | undefined> {
  const { db } = load;
  const { columns, stored, precedent } = query;
  const on = await findTellingColumn(db, columns, `(select * from ${stored} t limit ${SAMPLE_ROWS}) s`);
  if (!on) return undefined;
  const { lacking, unequal } = await createTables(load, query);
  const { rows } = await seeded(readingOf(load), () => readOnly(db, sifting(load, query, on, unequal)));
  const [found] = rows as { present: number; joined: number; digest: string | null }[];
  if (!found) return undefined;

  const [, staged, counted] = await db.batch([
    `analyze ${unequal} (backfill_rel, backfill_tid, backfill_writer)`,
    `insert into ${lacking} select ${columnList(columns)} from ${unequal} u where backfill_tid is null or ${field('u', on)} is not null`,
    `select count(backfill_tid)::float8 as surplus, (count(*) - count(backfill_tid))::float8 as partnerless from ${unequal}`,
  ]);
  const { surplus, partnerless } = counted!.rows[0] as { surplus: number; partnerless: number };
  if (found.joined !== found.present + partnerless) return undefined;
  // With its writer, a place names one version of a row even if it is freed and taken again.
  const scope: Scope = (alias) =>
    `exists (select from ${unequal} where (backfill_rel, backfill_tid) = (${alias}.tableoid, ${alias}.ctid) and backfill_writer = ${alias}.xmin)`;
  return {
    paired: { rows: found.present - surplus, digest: found.digest },
    lacking: await stageOf(load, lacking, { rows: staged!.rowCount!, columns }, precedent),
    surplus: { rows: surplus, scope },
  };
}

/** Throws if the query's rows could not be staged, since the casts of the comparison allow more. */
async function createTables(
  load: Load,
  { query, supplied, columns }: CheapQuery,
): Promise<{ lacking: string; unequal: string }> {
  const { db } = load;
  const [lacking, unequal] = [db.temporary('stage'), db.temporary('unequal')];
  // Rows are cast to this table's type, which would cut a value short if a column had a length.
  const unbounded = columnDefinitions(columns.map((column) => ({ ...column, type: column.castType })));
  await db.batch([
    createStage(lacking, columns),
    `create temp table ${unequal} (backfill_rel oid, backfill_tid tid, backfill_writer xid, ${unbounded}) on commit drop`,
  ]);
  const noRows = `(select * from ${query} q limit 0)`;
  await readOnly(db, stagingStatement(fillRequestOf(load, lacking), noRows, supplied));
  return { lacking, unequal };
}

/**
 * Puts each row of the join into `unequal`, except the equal pairs. If a value of `on` is stored twice, or is NULL,
 * it returns nothing, and the query does not run.
 */
function sifting(
  { job, scope, slot }: Load,
  { columns, fresh }: CheapQuery,
  on: Column,
  unequal: string,
): string {
  const stored = `${job.table.sql} t where ${scope('t')}`;
  // With no other condition than this one, it can be a merge of two indexes.
  const join = `(select t.tableoid, t.ctid, t.xmin, ${columnList(columns, 't')} from ${stored}) t full join ${fresh} s on ${sameKey('s', 't', [on])}`;
  const hashes = slot.step.undoForMs > 0 && columns.length === storedColumns(job.table).length;
  const pairs = `(select case when t.ctid is null or ${differs('s', 't', columns)} then row(t.tableoid, t.ctid, t.xmin, ${columnList(columns, 's')})::${unequal} end as pair,
    ${hashes ? rowHash('t', columns) : 'null::int8'} as hash from ${join} offset 0) j`;
  // The equal pairs fall into one group, so they are not kept. Every other has its own, since only whole groups spill to disk.
  return `
    with backfill_stored as materialized (select count(*) as amount from ${stored} having count(distinct ${field('t', on)}) = count(*)),
    backfill_groups as materialized (
      select count(*) as amount, sum(hash) as hash, array_agg(pair) filter (where num_nulls(pair) = 0) as pairs
      from ${pairs} where exists (select from backfill_stored) group by case when num_nulls(pair) = 0 then gen_random_uuid() end),
    backfill_kept as (insert into ${unequal} select u.* from backfill_groups g, unnest(g.pairs) u)
    select amount::float8 as present, (select coalesce(sum(g.amount), 0)::float8 from backfill_groups g) as joined,
      (select g.amount || ':' || g.hash from backfill_groups g where g.pairs is null) as digest
    from backfill_stored`;
}

import { hasFrozenPeriods } from '../../../ledger/fence';
import type { Connection } from '../../../postgres/connection';
import { mayAlterWrites } from '../../../postgres/reactions';
import { hasSpellings } from '../../../postgres/rows';
import { placingColumns } from '../../../windows/window';
import type { TableJob } from '../publish';

// Which pipelines and tables can have their windows grouped.

/** What the job alone tells. */
export function mayGroup(job: TableJob): boolean {
  const { pipeline, source, reactions, grid, keyColumn } = job;
  const { target, window, throttle } = pipeline;
  const isPlainOverwrite =
    target.mode === 'overwrite' &&
    target.strategy !== 'swap' &&
    job.notes.columns.length === 0 &&
    !job.deleteFlag;
  const rowsTellTheirWindow =
    placingColumns(grid).length > 0 &&
    [window.range, window.by].every((part) => !part || part.column !== undefined) &&
    grid.axis !== 'rows' &&
    !(keyColumn && hasSpellings(keyColumn));
  const onlyStores = !mayAlterWrites(reactions) && reactions.references.length + reactions.heirs.length === 0;
  const isThrottled = Object.values(throttle).some((limit) => limit !== undefined);
  return (
    source.fillGroup !== undefined &&
    !pipeline.allowNondeterminism &&
    !isThrottled &&
    isPlainOverwrite &&
    rowsTellTheirWindow &&
    onlyStores
  );
}

/** What the database must tell. */
export interface Fitness {
  /** A deferrable constraint would judge the windows together, and a frozen period needs a look at each. */
  fit: boolean;
  /** A constraint relates rows of different windows, so that it matters which is written first. */
  ordered: boolean;
}

/** Takes no lock on the table, as `pg_partition_tree` would, since `hasRead` goes by those. */
export function readFitness(db: Connection, { table, grid }: TableJob): Promise<Fitness> {
  return db.row<Fitness>(
    `with recursive parts(oid) as (select $1::oid union all select inhrelid from pg_inherits join parts on inhparent = parts.oid),
       tree as (select array(table parts) as oids)
     select not ${hasFrozenPeriods(table)}
         and not exists (select from pg_constraint where condeferrable and (conrelid = any (oids) or confrelid = any (oids))) as fit,
       exists (select from pg_constraint where conrelid = any (oids) and (contype = 'x' or confrelid = any (oids)))
         or exists (select from pg_index where indrelid = any (oids) and indisunique and not $2::name[] <@ array(
           select attname from pg_attribute where attrelid = indrelid and attnum = any (indkey[:indnkeyatts - 1]))) as ordered
     from tree`,
    [table.oid, placingColumns(grid)],
  );
}

/** Whether the transaction has read the table, also through a view or a function. The lock that this leaves tells. */
export async function hasRead(db: Connection, { table }: TableJob): Promise<boolean> {
  const locks = `select from pg_locks where pid = pg_backend_pid() and case when pid = pg_backend_pid()
    then coalesce(pg_partition_root(relation), relation) = $1::oid end`;
  return (await db.execute(locks, [table.root])) > 0;
}

import { BackfillError } from '../errors';
import type { Connection } from '../postgres/connection';
import type { Table } from '../postgres/table';
import { count } from '../text';

interface Reference {
  child: string;
  condition: string;
}

/**
 * Refuses to delete rows if a foreign key would pass the delete on: those other rows are in no
 * undo data. `doomed` is a query for the rows' `(tableoid, ctid)`.
 */
export async function refuseCascade(db: Connection, table: Table, doomed: string): Promise<void> {
  const references = await db.rows<Reference>(REFERENCES, [table.root]);
  if (references.length === 0) return;
  const isDoomed = (alias: string): string => `(${alias}.tableoid, ${alias}.ctid) in (${doomed})`;
  // With the parents locked, no new child can arrive between this look and the delete.
  await db.execute(
    `select count(*) from (select from ${table.sql} t where ${isDoomed('t')} for update) locked`,
  );
  for (const { child, condition } of references) {
    const { amount } = await db.row<{ amount: number }>(
      `select count(*)::float8 as amount from ${child} c join ${table.sql} t on ${condition}
       where ${isDoomed('t')} and not exists (select from (${doomed}) d(rel, tid) where d.rel = c.tableoid and d.tid = c.ctid)`,
    );
    if (amount === 0) continue;
    throw new BackfillError(
      'would_cascade',
      `removing rows from ${table.name} would also remove or change ${count(amount, 'row')} of ${child}, through a foreign key; deal with those rows first, or set target.key so that changed rows are updated in place`,
    );
  }
}

const REFERENCES = `
  select k.conrelid::regclass::text as child,
    (select string_agg(format('c.%I = t.%I', c.attname, p.attname), ' and ')
     from unnest(k.conkey, k.confkey) pair(child, parent)
     join pg_attribute c on (c.attrelid, c.attnum) = (k.conrelid, pair.child)
     join pg_attribute p on (p.attrelid, p.attnum) = (k.confrelid, pair.parent)) as condition
  from pg_constraint k
  where k.contype = 'f' and k.confdeltype in ('c', 'n', 'd') and k.conparentid = 0
    and coalesce(pg_partition_root(k.confrelid)::oid, k.confrelid) = $1`;

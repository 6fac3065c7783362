import { namedKey, type Work } from '../../load/job';
import { columnNames } from '../../postgres/rows';
import { identifier } from '../../postgres/sql';
import { names } from '../../text';
import { placingColumns } from '../../windows/window';
import { warning, type Finding } from './finding';

/** The columns by which a part of the table can be found: those that lead an index or a partition key. */
const LEADING = `
  with recursive tree(oid) as (select $1::oid union all select inhrelid from pg_inherits join tree on inhparent = tree.oid)
  select distinct attname as name from tree join pg_attribute on attrelid = tree.oid
  where attnum in (select indkey[0] from pg_index where indrelid = tree.oid and indisvalid and indpred is null
                   union all select partattrs[0] from pg_partitioned_table where partrelid = tree.oid)`;

/** Warns where each window would read the whole table. */
export async function checkIndexes(work: Work): Promise<Finding[]> {
  const { db, table, grid, pipeline } = work;
  const leading = (await db.rows<{ name: string }>(LEADING, [table.oid])).map(({ name }) => name);
  const placing = placingColumns(grid);
  const key = pipeline.target.mode === 'overwrite' ? [] : columnNames(namedKey(work));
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

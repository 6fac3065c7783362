import { BackfillError } from '../../errors';
import { positionOf } from '../../postgres/bounds';
import { sameKey } from '../../postgres/keys';
import { columnList, columnNames, field, sampleRows } from '../../postgres/rows';
import type { Column } from '../../postgres/table';
import { names } from '../../text';
import { combine, point } from '../../windows/window';
import type { Load } from '../job';
import type { StagedRows } from '../stage';

/** Explains the unique violation that a row which has moved here from another window would cause. */
export async function refuseKeysOfOtherWindows(load: Load, stage: StagedRows): Promise<void> {
  const indexes = await load.db.rows<{ columns: string[] }>(
    `select (select json_agg(attname) from pg_attribute where attrelid = indrelid and attnum = any (indkey[:indnkeyatts - 1])) as columns
     from pg_index where indrelid = $1 and indisunique and indexprs is null and indpred is null`,
    [load.table.oid],
  );
  for (const index of indexes) {
    const key = stage.columns.filter(({ name }) => index.columns.includes(name));
    if (key.length === index.columns.length) await refuseKeyElsewhere(load, stage, key);
  }
}

/** Fails if a staged row's key belongs to a row of the table outside the window. */
export async function refuseKeyElsewhere(
  load: Load,
  stage: StagedRows,
  key: readonly Column[],
): Promise<void> {
  const { db, table, scope, grid, ruler } = load;
  const clashes = `from ${stage.sql} s join ${table.sql} t on ${sameKey('s', 't', key)} where (${scope('t')}) is not true`;
  const [other] = await db.rows<{ position: string | null; key: string | null }>(
    `select ${grid.axis && grid.column ? positionOf(grid.axis, field('t', { name: grid.column })) : 'null'} as position,
       ${grid.keyColumn ? field('t', { name: grid.keyColumn }) : 'null'}::text as key ${clashes} order by 1, 2 limit 1`,
  );
  if (!other) return;
  const slices =
    ruler && /^-?\d+$/.test(other.position ?? '') ? ruler.cut(point(BigInt(other.position!))) : null;
  const place =
    slices || other.key !== null
      ? `window ${combine(slices, other.key === null ? null : [other.key])[0]!.label}`
      : 'no window';
  throw new BackfillError(
    'duplicate_key',
    `a value of ${names(columnNames(key))} is already in the table, in ${place}; if rows move between windows use mode 'upsert', else load that window again first`,
    { detail: await sampleRows(db, `select ${columnList(stage.columns, 't')} ${clashes}`) },
  );
}

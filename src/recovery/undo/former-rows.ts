import type { Write } from '../../ledger/reversals';
import { undoTable, type UndoRecord } from '../../ledger/undo-data';
import { rowsOf } from '../../postgres/bounds';
import type { Connection } from '../../postgres/connection';
import { columnList, field, keyAmong, rowHash, type Scope } from '../../postgres/rows';
import { identifier } from '../../postgres/sql';
import type { Column, Table } from '../../postgres/table';
import { createStage, type StagedRows } from '../../stage/stage';
import { sum } from '../../sum';
import type { Image } from '../../targets/postgres/write/image';
import { onlySelectsInput, placingColumns } from '../../windows/window';

/** A write that can be undone, with the columns that its record names as they are today. */
export interface Reversal extends Write {
  db: Connection;
  table: Table;
  undo: UndoRecord;
  columns: Column[];
  key: Column[];
  /** The temporary table in which `openScope` lists the keys. */
  keys: string;
}

/** The rows that the write answers for. */
export async function openScope(reversal: Reversal): Promise<Scope> {
  const { db, step, window, undo, key, keys, columns } = reversal;
  const inWindow = rowsOf(step.grid, window);
  if (undo.scope === 'window') return inWindow;
  await db.batch([
    createStage(keys, key),
    `insert into ${keys} ${entries(reversal, 'key', key)}`,
    ...(undo.keysInRemoved
      ? [
          `insert into ${keys} select ${columnList(key)} from (${entries(reversal, 'removed', columns)}) removed(${columnList(columns)})`,
        ]
      : []),
    `analyze ${keys}`,
  ]);
  // Where the key fixes the window, saying so lets the planner skip the other partitions.
  const fixed = fixesWindow(reversal);
  return (alias) => `${fixed ? inWindow(alias) : 'true'} and ${keyAmong(key, keys)(alias)}`;
}

/** Whether a row's key tells its window, so that no other window can have supplied it. */
export function fixesWindow({ step: { grid }, window, undo }: Reversal): boolean {
  return !onlySelectsInput(grid, window) && placingColumns(grid).every((name) => undo.key.includes(name));
}

/** Stages the rows that the write replaced. */
export async function stageFormerRows(reversal: Reversal): Promise<StagedRows> {
  const { db, undo, columns } = reversal;
  const sql = db.temporary('former');
  const sources = [
    entries(reversal, 'removed', columns),
    ...(undo.partition ? [retainedRows(undo.partition, columns)] : []),
  ];
  const [, ...filled] = await db.batch([
    createStage(sql, columns),
    ...sources.map((source) => `insert into ${sql} ${source}`),
  ]);
  return { sql, columns, rows: sum(filled, ({ rowCount }) => rowCount!) };
}

/** The rows that the write left, among those of `held`, going by their values in `compared`. Null if one of them is gone. */
export async function findWrittenRows(
  reversal: Reversal,
  held: Image,
  compared: readonly Column[],
): Promise<Image | null> {
  const { db, step, ordinal, undo, columns } = reversal;
  if (undo.whole) return held;
  const [values, sql] = [db.temporary('values'), db.temporary('written')];
  if (undo.inFull)
    await db.batch([
      createStage(values, columns),
      `insert into ${values} ${entries(reversal, 'written', columns)}`,
    ]);
  const hashes = undo.inFull
    ? `select ${rowHash('t', compared)} as hash from ${values} t`
    : `select data[1]::int8 as hash from ${undoTable(step)} where ordinal = ${ordinal} and entry = 'added'`;
  // Repeats are counted: of three equal rows, one of which the write added, two remain.
  const [found, wanted] = await db.batch([
    `create temp table ${sql} on commit drop as select backfill_rel, backfill_tid from (
       select *, row_number() over (partition by hash order by backfill_rel desc, backfill_tid desc) as copy
       from (select backfill_rel, backfill_tid, ${rowHash('t', compared)} as hash from ${held.sql} t) t) t
     join (select hash, count(*) as copies from (${hashes}) h group by 1) h using (hash) where copy <= copies`,
    `select count(*)::float8 as rows from (${hashes}) h`,
    `analyze ${sql}`,
  ]);
  const { rows } = wanted!.rows[0] as { rows: number };
  return found!.rowCount === rows ? { sql, rows } : null;
}

function entries(
  { step, ordinal }: Reversal,
  entry: 'key' | 'removed' | 'written',
  columns: readonly Column[],
): string {
  const values = columns.map((column, index) => `data[${index + 1}]::${column.castType}`);
  return `select ${values.join(', ')} from ${undoTable(step)} where ordinal = ${ordinal} and entry = '${entry}'`;
}

/** By way of text, because an ALTER TABLE since the swap has passed the retained partition by. */
function retainedRows(partition: string, columns: readonly Column[]): string {
  const values = columns.map((column) => `${field('t', column)}::text::${column.castType}`);
  return `select ${values.join(', ')} from ${identifier('_backfill', partition)} t`;
}

import type { Write } from '../../ledger/reversals';
import { undoTable, type UndoRecord } from '../../ledger/undo-data';
import { createStage, type StagedRows } from '../../load/stage';
import type { Connection } from '../../postgres/connection';
import { columnList, field, rowHash, type Scope } from '../../postgres/rows';
import { identifier } from '../../postgres/sql';
import type { Column, Table } from '../../postgres/table';
import { placingColumns } from '../../windows/window';
import { rowsOf } from '../scope';

/** A write that can be undone, with the columns that its record names as they are today. */
export interface Reversal extends Write {
  db: Connection;
  table: Table;
  undo: UndoRecord;
  columns: Column[];
  key: Column[];
}

export const KEYS = 'pg_temp.backfill_keys';
const STAGE = 'pg_temp.backfill_stage';

/** The rows that the write answers for. Call it once in a transaction. */
export async function openScope(reversal: Reversal): Promise<Scope> {
  const { db, step, window, undo, key } = reversal;
  const inWindow = rowsOf(step.grid, window);
  if (undo.scope === 'window') return inWindow;
  await db.batch([
    createStage(KEYS, key),
    `insert into ${KEYS} ${entries(reversal, 'key', key)}`,
    `analyze ${KEYS}`,
  ]);
  // Where the key fixes the window, saying so lets the planner skip the other partitions.
  const fixed = placingColumns(step.grid).every((name) => undo.key.includes(name));
  return (alias) =>
    `${fixed ? inWindow(alias) : 'true'} and (${columnList(key, alias)}) in (select ${columnList(key)} from ${KEYS})`;
}

/** Stages the rows in scope as they were before the write. */
export async function stageFormerRows(reversal: Reversal, scope: Scope): Promise<StagedRows> {
  const { db, undo, columns } = reversal;
  const sources = [
    ...(undo.whole ? [] : [untouchedRows(reversal, scope)]),
    entries(reversal, 'removed', columns),
    ...(undo.partition ? [retainedRows(undo.partition, columns)] : []),
  ];
  await db.execute(createStage(STAGE, columns));
  let rows = 0;
  for (const source of sources) rows += await db.execute(`insert into ${STAGE} ${source}`);
  return { sql: STAGE, columns, rows };
}

/** Repeats are counted: of three equal rows, one of which the write added, two remain. */
function untouchedRows({ table, step, ordinal, columns }: Reversal, scope: Scope): string {
  const hash = rowHash('t', columns);
  const values = columns.map((column, index) => `${field('t', column)} as v${index}`).join(', ');
  return `
    select ${columns.map((_, index) => `v${index}`).join(', ')}
    from (select ${values}, ${hash} as hash, row_number() over (partition by ${hash}) as copy from ${table.sql} t where ${scope('t')}) present
    left join (select data[1]::int8 as hash, count(*) as copies from ${undoTable(step)}
               where ordinal = ${ordinal} and entry = 'added' group by 1) added using (hash)
    where copy > coalesce(copies, 0)`;
}

function entries({ step, ordinal }: Reversal, entry: 'key' | 'removed', columns: readonly Column[]): string {
  const values = columns.map((column, index) => fromText(`data[${index + 1}]`, column));
  return `select ${values.join(', ')} from ${undoTable(step)} where ordinal = ${ordinal} and entry = '${entry}'`;
}

/** By way of text, because an ALTER TABLE since the swap has passed the retained partition by. */
function retainedRows(partition: string, columns: readonly Column[]): string {
  const values = columns.map((column) => fromText(`${field('t', column)}::text`, column));
  return `select ${values.join(', ')} from ${identifier('_backfill', partition)} t`;
}

/** A cast to varchar(3) would cut a value short without a word, where the INSERT's own cast fails. */
function fromText(text: string, { category, type }: Column): string {
  return category === 'S' ? text : `${text}::${type}`;
}

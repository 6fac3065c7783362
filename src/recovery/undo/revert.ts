import { contended } from '../../ledger/fence';
import { NO_CHANGE, type Change, type Publication, type Slot } from '../../ledger/receipts';
import { isReverted, restoreState, type Write } from '../../ledger/reversals';
import { UndoLog, type UndoRecord } from '../../ledger/undo-data';
import { rewriteRows, type Rewrite } from '../../load/rewrite';
import type { Connection } from '../../postgres/connection';
import { serverError, sqlState, UNIQUE_VIOLATION } from '../../postgres/errors';
import { columnNames, digestRows, everyRow } from '../../postgres/rows';
import { requireTable, storedColumns, type Column, type Table } from '../../postgres/table';
import { names } from '../../text';
import { changedSince, conflict } from './conflict';
import { KEYS, openScope, stageFormerRows, type Reversal } from './former-rows';

export interface Revert {
  db: Connection;
  table: Table;
  write: Write & { undo: UndoRecord };
  /** The pipeline whose window this is, if it is any's. */
  pipeline: string | null;
  /** The undo's own. */
  slot: Slot;
}

/**
 * Puts one window back. Call it inside a publish.
 *
 * 1. Lock the rows, and make sure that they are still those that were written.
 * 2. Stage what was there before.
 * 3. Write the differences, which saves undo data for this undo.
 */
export async function revertWindow(revert: Revert): Promise<Publication & { previous?: unknown }> {
  const { db, write, pipeline, slot } = revert;
  const reversal = await resolve(revert);
  const { table, undo, columns, key } = reversal;
  const scope = await openScope(reversal);
  const locked = `(select * from ${table.sql} t where ${scope('t')} for no key update of t)`;
  const digest = await digestRows(db, locked, everyRow, columns);
  if (digest !== undo.digest) {
    if (await isReverted(db, write)) return { ...NO_CHANGE, rows: 0, kept: true };
    throw await changedSince(reversal, rowsIn(digest), rowsIn(undo.digest));
  }

  const stage = await stageFormerRows(reversal, scope);
  const log = new UndoLog(slot, undo.everyColumn ? storedColumns(table) : columns);
  const newColumns = log.columns.filter((column) => !columns.includes(column));
  const rewrite = { db, table, scope, stage, key, stamp: null, undo: log };
  const change = await putBack(rewrite, undo.everyColumn && newColumns.length === 0);
  // Row locks keep out no INSERT. One that came before the rewrite or after it shows in these counts.
  const found = stage.rows - change.added + change.removed;
  if (found !== rowsIn(digest) || (change.undo && rowsIn(change.undo.digest) !== stage.rows))
    throw contended(`rows of ${table.name} kept changing`);

  if (change.undo && undo.scope === 'keys') {
    await db.execute(log.keys(key, `${KEYS} t`));
    change.undo = { ...change.undo, scope: 'keys', key: undo.key, everyColumn: undo.everyColumn };
  }
  const defaults = `${names(columnNames(newColumns))} came later, so rows that were inserted again have the default there`;
  return {
    ...change,
    rows: stage.rows,
    moved: write.moved ?? undefined,
    warnings: newColumns.length > 0 && change.added > 0 ? [defaults] : [],
    previous: pipeline === null ? undefined : await restoreState(db, write, pipeline),
  };
}

async function resolve({ db, table: planned, write }: Revert): Promise<Reversal> {
  // With the lock, no ALTER TABLE can come between this look at the columns and the commit.
  await db.execute(`lock table only ${planned.sql} in row exclusive mode`);
  const table = await requireTable(db, planned.sql);
  const column = (name: string): Column => {
    const found = storedColumns(table).find((candidate) => candidate.name === name);
    if (found) return found;
    throw conflict(
      `the column ${names([name])} has been dropped or renamed since, so the rows cannot be checked; rename it back, or load the window again`,
    );
  };
  return { ...write, db, table, columns: write.undo.columns.map(column), key: write.undo.key.map(column) };
}

/** `replaceable`: a row can be deleted and inserted again without losing a value. */
async function putBack(rewrite: Rewrite, replaceable: boolean): Promise<Change> {
  const { db, table, stage } = rewrite;
  await db.execute('savepoint put_back');
  try {
    return await rewriteRows(rewrite);
  } catch (error) {
    if (serverError(error)?.routine === 'ExecFindPartition') {
      throw conflict(
        `the partition of ${table.name} that held its former rows has been dropped or detached since; create it, and undo again`,
        error,
      );
    }
    if (sqlState(error) !== UNIQUE_VIOLATION) throw error;
    if (!replaceable)
      throw conflict(
        'a unique value of its former rows now belongs to another row; change that row, and undo again',
        error,
      );
    // Two rows that traded a unique value cannot trade it back in place. With every column as the key, none pair up.
    await db.execute('rollback to put_back');
    return putBack({ ...rewrite, key: stage.columns }, false);
  }
}

function rowsIn(digest: string): number {
  return Number(digest.split(':')[0]);
}

import { passFence } from '../ledger/fence';
import {
  recordSkip,
  writeReceipt,
  type Change,
  type Publication,
  type Receipt,
  type Slot,
} from '../ledger/receipts';
import type { Connection } from '../postgres/connection';
import { hasSpellings } from '../postgres/keys';
import { columnNames } from '../postgres/rows';
import { transaction } from '../postgres/transaction';
import type { Load } from './job';
import { sharesKeys } from './modes/merge';
import type { Stage } from './stage';

export function inTransaction<T>({ db, grid, tag }: Load, work: () => Promise<T>): Promise<T> {
  return transaction(db, { timeZone: grid.timeZone, tag }, work);
}

/**
 * The only way in which rows reach a table: behind the fence, and in one transaction with their
 * receipt. `write` must not stream to or from the client, which could freeze with the locks held.
 */
export async function publish(
  db: Connection,
  slot: Slot,
  token: string,
  wholeTable: boolean,
  write: () => Promise<Publication>,
): Promise<Receipt> {
  const verdict = await passFence(db, slot, token, wholeTable);
  if (verdict === 'superseded')
    return recordSkip(db, slot, 'another run loaded it meanwhile, from a later read of the source');
  return verdict === 'clear' ? writeReceipt(db, slot, token, await write()) : verdict;
}

export function publishStage(
  load: Load,
  token: string,
  stage: Stage,
  write: () => Promise<Change>,
): Promise<Receipt> {
  // Two spellings of one key are two labels, and so would not meet at the window's lock.
  const alone = sharesKeys(load) || (load.keyColumn !== null && hasSpellings(load.keyColumn));
  return publish(load.db, load, token, alone, async () => {
    const change = await write();
    const { rows, repeats, dropped, input, columns, precedent } = stage;
    // An empty stage says nothing about which columns the source has.
    const supplied =
      rows > 0 ? columnNames(columns) : precedent?.version === load.pipeline.version ? precedent.columns : [];
    const state = { version: load.pipeline.version, input, partial: load.window.partial, columns: supplied };
    return {
      ...change,
      rows,
      repeats,
      dropped,
      warnings: [...stage.warnings, ...(change.warnings ?? [])],
      state,
    };
  });
}

import { BackfillError } from '../../../errors';
import { readLastLoad } from '../../../ledger/last-load';
import type { Receipt } from '../../../ledger/receipts';
import type { Precedent } from '../../../ledger/states';
import type { Connection } from '../../../postgres/connection';
import { peek } from '../../../postgres/transaction';
import { STAGING_SETTINGS } from '../../../stage/stage';
import type { Load } from '../publish';
import { SMALL_WINDOW } from '../write/diff';
import { findCheapQuery } from './cheap-query';
import { publishFewChanges, takesFewChanges } from './few-changes';
import { publishUnchanged } from './unchanged';

/**
 * Publishes a large window by comparing a cheap query's rows with the table's as they come, with no stage of them all.
 * Where that does not apply or does not succeed, it returns nothing and leaves no trace.
 *
 * The comparison comes before the fence, so that none of its locks is held while the query runs. That is safe because
 * every publish that it does not see has a later token than the claim, and the fence then asks for a new attempt.
 */
export async function takeShortcut(
  load: Load,
  token: string,
  precedent: Precedent | undefined,
): Promise<Receipt | undefined> {
  const { db, job, window } = load;
  if (precedent?.label !== window.label || precedent.rows <= SMALL_WINDOW || !isPlainOverwrite(load))
    return undefined;
  const last = await readLastLoad(db, job.owner, window.label);
  const shortcuts = [
    ...(last?.inOrder ? [publishUnchanged] : []),
    ...(last?.changedLittle && takesFewChanges(job) ? [publishFewChanges] : []),
  ];
  if (shortcuts.length === 0) return undefined;
  await db.batch(STAGING_SETTINGS);
  const query = await undoneUnlessFound(db, () => peek(db, () => findCheapQuery(load, precedent)));
  for (const shortcut of query ? shortcuts : []) {
    const receipt = await undoneUnlessFound(db, () => shortcut(load, token, query!));
    if (receipt) return receipt;
  }
  return undefined;
}

function isPlainOverwrite({ job: { pipeline, source, notes, deleteFlag } }: Load): boolean {
  return (
    pipeline.mode.removes &&
    pipeline.target.strategy !== 'swap' &&
    source.inDatabase &&
    !pipeline.allowNondeterminism &&
    notes.columns.length === 0 &&
    !deleteFlag
  );
}

/** Takes back all that `work` did if it finds nothing, or meets a lasting fault, which the usual way will meet too, and explain. */
async function undoneUnlessFound<T>(
  db: Connection,
  work: () => Promise<T | undefined>,
): Promise<T | undefined> {
  await db.execute('savepoint shortcut');
  const found = await work().catch((error: unknown) => {
    if (!(error instanceof BackfillError) || error.retryable || db.signal.aborted) throw error;
    return undefined;
  });
  await db.batch([...(found ? [] : ['rollback to shortcut']), 'release shortcut']);
  return found;
}

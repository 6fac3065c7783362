import { BackfillError } from '../../errors';
import { findLaterWriter } from '../../ledger/reversals';
import { findRun } from '../../ledger/runs';
import { count } from '../../text';
import type { Reversal } from './former-rows';

export function conflict(message: string, cause?: unknown): BackfillError {
  const detail = cause instanceof BackfillError ? cause.detail : undefined;
  return new BackfillError('undo_conflict', message, { detail });
}

/** Says that the rows are no longer those that were written, and who changed them if the ledger knows. */
export async function changedSince(
  reversal: Reversal,
  present: number,
  written: number,
): Promise<BackfillError> {
  const { db, undo } = reversal;
  const found = `it has changed since${present === written ? '' : ` (${count(written, 'row')} then, ${count(present, 'row')} now)`}`;
  const writer = await findLaterWriter(db, reversal);
  // Only a merge on a key reaches into the rows of another window.
  if (!writer || !(writer.overlaps || undo.scope === 'keys'))
    return conflict(
      `${found}, by something other than backfill; take that change back first, or load the window again`,
    );
  // A run id that was used again would name the wrong run.
  const id = (await findRun(db, writer.runId))?.loadId === writer.loadId ? writer.runId : writer.loadId;
  return conflict(
    `${found}, ${writer.overlaps ? '' : 'perhaps '}by ${writer.kind} ${id}; undo that first, or load the window again`,
  );
}

export function unavailable(cause: string): BackfillError {
  return new BackfillError('undo_unavailable', `${cause}; load the window again with the former logic`);
}

export function expired(): BackfillError {
  return unavailable('its former rows have expired (target.undoFor)');
}

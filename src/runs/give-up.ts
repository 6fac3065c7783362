import { receiptOf, recordFailure, type Receipt } from '../ledger/receipts';
import { attemptTag, endEarlierAttempts } from '../ledger/tags';
import { emptyBatchResult, type BatchResult, type StepRef } from '../protocol';
import type { RunContext } from './context';
import { readSlots, tally, type Observer } from './slots';

/** Records that a window has used up its attempts, unless one of them has settled it after all. */
export async function giveUp(
  context: RunContext,
  request: StepRef & { ordinal: number; code: string; message: string },
  observe: Observer,
): Promise<BatchResult> {
  const [slot] = await readSlots(context, request, request.ordinal, 1);
  const result = emptyBatchResult();
  if (!slot) return { ...result, hold: 'cancelled' };
  const receipt = await context.database.use(async (db) => {
    await endEarlierAttempts(db, attemptTag(slot.step.run, slot.step.step, slot.ordinal, 9_999_999));
    const earlier = await db.row<{ receipt: Receipt | null }>(`select (${receiptOf(slot)}) as receipt`);
    const settled = await recordFailure(db, slot, { ...request, detail: undefined });
    // A window that an attempt settled was reported by that attempt.
    if (!earlier.receipt) observe.settled(slot, settled, 0);
    return settled;
  });
  tally(result, slot, receipt);
  return { ...result, handled: 1 };
}

import type { BackfillError } from '../errors';
import type { Receipt, Slot } from '../ledger/receipts';
import { readPlan, type PlannedWindow } from '../ledger/steps';
import type { BatchResult, StepRef } from '../protocol';
import type { RunContext } from './context';
import { requireStep } from './plan';

export type PlannedSlot = Slot & { window: PlannedWindow };

/** Told what becomes of the windows of an activity. */
export interface Observer {
  settled(slot: Slot, receipt: Receipt, elapsedMs: number): void;
  /** The source failed an attempt. The error's detail has the user's own cause and stack. */
  threw(slot: Slot, error: BackfillError): void;
}

/** Consecutive windows of a step's plan. */
export function readSlots(
  { database }: RunContext,
  ref: StepRef,
  from: number,
  count: number,
): Promise<PlannedSlot[]> {
  return database.use(async (db) => {
    const step = await requireStep(db, ref);
    return (await readPlan(db, step, from, count)).map((window, index) => ({
      step,
      ordinal: from + index,
      window,
    }));
  });
}

/** Counts a settled window in an activity's result. */
export function tally(result: BatchResult, { window }: Slot, receipt: Receipt): void {
  if (receipt.outcome === 'failed') {
    result.failures.push({ window: window.label, code: receipt.code, message: receipt.message });
    return;
  }
  result[receipt.outcome]++;
  if (receipt.outcome !== 'skipped') result.rows += receipt.rows;
}

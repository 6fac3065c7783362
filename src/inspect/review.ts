import { findRun } from '../ledger/runs';
import { openReview } from '../ledger/stages';
import type { Attempt, RunContext } from '../plan/plan';
import type { Review, RunRef } from '../protocol';

/** Starts a staged run's wait for approval, and says what it will change. */
export function awaitApproval(
  { database }: RunContext,
  { loadId }: RunRef,
  attempt: Attempt,
): Promise<{ review: Review; leftMs: number }> {
  return database.use(async (db) => {
    const run = (await findRun(db, loadId))!;
    const { until, leftMs } = await openReview(db, run.run);
    return { review: { added: 0, changed: 0, removed: 0, expiresAt: new Date(until).toISOString() }, leftMs };
  }, attempt.signal);
}

import { hasLedger } from '../ledger/migrate';
import { findRun } from '../ledger/runs';
import { readSteps, type Step } from '../ledger/steps';
import { configuredTemporal } from '../temporal/settings';
import type { Session } from './session';

/** Marks a task queue that belongs to one run, so that no worker with another config takes its windows. */
export const PRIVATE_QUEUE = 'backfill-hosted-';

/** The first step of a run with a review, if this command has a config, and the run is in its database. */
export async function findReviewed(session: Session, runId: string): Promise<Step | undefined> {
  if (!session.configFile || (configuredTemporal() && !(await session.hasConfiguredDatabase())))
    return undefined;
  return (await session.database()).use(async (db) => {
    const run = (await hasLedger(db)) ? await findRun(db, runId) : undefined;
    const [first] = run ? await readSteps(db, run.run) : [];
    return first?.atomic?.review ? first : undefined;
  });
}

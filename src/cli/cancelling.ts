import { setTimeout as sleep } from 'node:timers/promises';
import type { BackfillRun } from '../client';
import { BackfillError } from '../errors';
import { hasLedger } from '../ledger/migrate';
import { abandonRun, closePredecessors, findRun } from '../ledger/runs';
import { readSteps } from '../ledger/steps';
import { summarise } from '../ledger/summary';
import { emptySummary, WHOLE_RUN, type RunSummary } from '../protocol';
import type { Session } from './session';
import { configuredTemporal } from './temporal';

/** How long a worker gets to confirm, before we fence the run ourselves, and then before we give up. */
const [BRIEFLY_MS, AT_MOST_MS] = [4000, 30_000];

export interface Cancellation {
  summary: RunSummary;
  /** False where no worker answered, and the run was fenced from here. */
  confirmed: boolean;
}

/** Once this has resolved, nothing more of the run commits, whether or not a worker is up. */
export async function cancelRun(session: Session, run: BackfillRun): Promise<Cancellation> {
  const closed = run.cancel();
  closed.catch(() => undefined);
  const within = (ms: number): Promise<RunSummary | undefined> =>
    Promise.race([closed, sleep(ms, undefined, { ref: false })]);
  let summary = await within(BRIEFLY_MS);
  const fenced = summary ? undefined : await fenceDirectly(session, run.runId).catch(() => undefined);
  if (fenced) return { summary: fenced, confirmed: false };
  summary ??= await within(AT_MOST_MS);
  if (summary && !summary.failures.some(({ window, code }) => window === WHOLE_RUN && code === 'unreachable'))
    return { summary, confirmed: true };
  throw new BackfillError(
    'unreachable',
    `the cancel was sent, but no worker has confirmed it, and the run is in no database that can be reached from here; start a worker, or set DATABASE_URL to the workers' database and cancel again`,
  );
}

/** Closes the run with this run id or load id in the ledger. Returns nothing if it is not open in the database at hand. */
export async function fenceDirectly(session: Session, id: string): Promise<RunSummary | undefined> {
  if (configuredTemporal() && !(await session.hasConfiguredDatabase())) return undefined;
  return (await session.database()).use(async (db) => {
    const run = (await hasLedger(db)) ? await findRun(db, id) : undefined;
    if (run?.status !== 'running') return undefined;
    await closePredecessors(db, run);
    await abandonRun(db, run.run);
    const steps: RunSummary[] = [];
    for (const step of await readSteps(db, run.loadId)) {
      const { windows, ...summary } = await summarise(db, step);
      steps.push({
        ...summary,
        status: 'cancelled',
        windows: { ...windows, cancelled: windows.pending, pending: 0 },
      });
    }
    const [first = emptySummary(run, run.subject), ...downstream] = steps;
    return { ...first, status: 'cancelled', downstream };
  });
}

import { hasLedger, migrate } from '../ledger/migrate';
import { prune, tidyRun } from '../ledger/prune';
import { fenceRun, findRun, openRun, recordOutcome, runClosed } from '../ledger/runs';
import { readSteps } from '../ledger/steps';
import { summarise } from '../ledger/summary';
import type { Connection } from '../postgres/connection';
import type { CloseRequest, CloseResult, RunSummary } from '../protocol';
import { loadsInFlight, type RunContext } from './context';
import { pipelinesToNotify } from './notify';

/** Fences the run, so that nothing more of it commits, and then counts what did. */
export function closeRun({ database, project }: RunContext, request: CloseRequest): Promise<CloseResult> {
  // The fence needs a connection, and these may hold the last that the role is allowed.
  for (const [stop, { loadId }] of loadsInFlight) if (loadId === request.loadId) stop.abort(runClosed());
  return database.useUnpooled(async (db) => {
    if (request.cancelled) await recordEarlyCancel(db, request);
    const run = (await hasLedger(db)) ? await findRun(db, request.loadId) : undefined;
    if (!run) return { steps: [], notify: [] };
    await fenceRun(db, run.run);
    const steps: RunSummary[] = [];
    for (const step of await readSteps(db, run.loadId)) steps.push(await summarise(db, step));
    // A window that is pending although nothing stopped the run is one whose commit the database lost.
    const failed =
      request.failure !== null || steps.some(({ windows }) => windows.failed + windows.pending > 0);
    await recordOutcome(
      db,
      run.run,
      request.cancelled ? 'cancelled' : failed ? 'failed' : 'completed',
      request.failure,
    );
    await tidyRun(db, run.run);
    // A cancel is in a hurry.
    if (!request.cancelled) await prune(db);
    return { steps, notify: await pipelinesToNotify(db, project, run.run) };
  });
}

/** The plan may still be on its way, and must find the run closed. */
async function recordEarlyCancel(db: Connection, request: CloseRequest): Promise<void> {
  await migrate(db);
  await openRun(db, { ...request, kind: 'run', subject: request.pipeline, asOf: Date.now() });
}

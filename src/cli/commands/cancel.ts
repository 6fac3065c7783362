import { setTimeout as sleep } from 'node:timers/promises';
import { BackfillError } from '../../errors';
import { hasLedger } from '../../ledger/migrate';
import { fenceRun, findRun, recordOutcome } from '../../ledger/runs';
import { perform, type Register } from '../command';
import { EXIT } from '../exit';
import { isLive, requireWorkflow } from '../live-run';
import type { Session } from '../session';
import { configuredTemporal } from '../temporal';

/** How long a worker gets to confirm, before we fence the run ourselves, and then before we give up. */
const [BRIEFLY_MS, AT_MOST_MS] = [4000, 30_000];

export const cancel: Register = (program) => {
  const command = program
    .command('cancel')
    .description('stop a run; once this exits 0, nothing more of it commits')
    .argument('<run>');
  perform(command, 'backfill cancel daily_revenue-20250131T030000-5f3a9c', execute);
};

async function execute(session: Session, _options: unknown, runId: string): Promise<number> {
  const { output } = session;
  const client = await session.client({ start: false });
  const workflow = await requireWorkflow(client, runId);
  const loadId = workflow.raw.workflowExecutionInfo?.firstRunId ?? workflow.runId;
  if (!isLive(workflow)) {
    // A terminated workflow never fenced its attempts.
    if (['TERMINATED', 'TIMED_OUT'].includes(workflow.status.name)) await fenceDirectly(session, loadId);
    output.result({ runId, loadId, status: workflow.status.name.toLowerCase() }, [
      `Run ${runId} had closed already.`,
    ]);
    return EXIT.ok;
  }
  const closed = (await session.backfills()).get(runId).cancel();
  const within = (ms: number): Promise<Awaited<typeof closed> | undefined> =>
    Promise.race([closed, sleep(ms, undefined, { ref: false })]);
  let summary = await within(BRIEFLY_MS);
  if (!summary && (await fenceDirectly(session, loadId))) {
    closed.catch(() => undefined);
    output.result({ runId, loadId, status: 'cancelled' }, [
      `Run ${runId} is fenced: nothing more of it commits. Its workflow closes when a worker is up.`,
    ]);
    return EXIT.ok;
  }
  summary ??= await within(AT_MOST_MS);
  if (!summary || summary.failures.some(({ window, code }) => window === '*' && code === 'unreachable')) {
    closed.catch(() => undefined);
    throw new BackfillError(
      'unreachable',
      `the cancel was sent, but no worker has confirmed it; start a worker, or set DATABASE_URL and cancel again`,
    );
  }
  const { written, unchanged, cancelled } = summary.windows;
  output.result(summary, [
    `Run ${runId} ${summary.status}: ${written + unchanged} windows were loaded, ${cancelled} given up.`,
  ]);
  return EXIT.ok;
}

/** Keeps the promise when no worker is there to. Returns whether the run was in the database at hand. */
async function fenceDirectly(session: Session, loadId: string): Promise<boolean> {
  if (configuredTemporal() && !(await session.hasConfiguredDatabase())) return false;
  return (await session.database()).use(async (db) => {
    const run = (await hasLedger(db)) ? await findRun(db, loadId) : undefined;
    if (!run) return false;
    await fenceRun(db, run.run);
    if (run.status === 'running') await recordOutcome(db, run.run, 'cancelled');
    return true;
  });
}

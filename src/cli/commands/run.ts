import { randomUUID } from 'node:crypto';
import type { BackfillRun } from '../../client';
import { BackfillError } from '../../errors';
import { expectationOf } from '../../pipeline/fingerprint';
import { downstreamOf } from '../../pipeline/graph';
import { taskQueueFromEnvironment } from '../../pipeline/task-queue';
import type { Database } from '../../postgres/database';
import type { RunInput, RunSummary } from '../../protocol';
import { validateRun } from '../../runs/plan';
import { cancelRun } from '../cancelling';
import { interruption, perform, wholeNumber, type Register } from '../command';
import { dryRun } from '../dry-run';
import { EXIT } from '../exit';
import { hostWorker } from '../hosted-worker';
import { describeWorkflow, hasWorkers, isLive } from '../live-run';
import { formatDuration, shellWord } from '../output';
import { ProgressView } from '../progress';
import { describeRun, exitStatusOf, readDetails } from '../run-report';
import type { Session } from '../session';
import { configuredTemporal } from '../temporal';

interface Options extends Omit<RunInput, 'pipeline'> {
  id?: string;
  detach?: boolean;
  worker?: boolean;
}

/** Marks a task queue that belongs to one run, so that no worker with another config takes its windows. */
const PRIVATE_QUEUE = 'backfill-hosted-';

export const run: Register = (program) => {
  const command = program
    .command('run')
    .description('load a range of windows, or catch up, and follow the run')
    .argument('<pipeline>')
    .option('--from <period>', 'the first period or id, included: 2025-01-31, 2025-01, 2025-W05')
    .option('--to <period>', 'the last period or id, included')
    .option('--keys <a,b>', 'only these keys')
    .option('--only <states>', 'only windows that are missing, failed, stale or partial')
    .option('--concurrency <n>', 'how many windows load at once (default: 4)', wholeNumber)
    .option('--newest-first', 'load the latest windows first')
    .option('--max-failures <n>', 'give up the rest once this many windows have failed', wholeNumber)
    .option('--downstream', 'also rerun the windows of other pipelines that read a changed one')
    .option('--dry-run', 'show the plan, and create nothing')
    .option('--id <run>', 'attach to the live run with this id, or else start one with it')
    .option('--detach', 'start the run and exit')
    .option('--worker', 'host a worker for this run, as happens anyway on the local Temporal');
  perform(command, 'backfill run daily_revenue --from 2025-01-01 --to 2025-01-31', execute);
};

async function execute(
  session: Session,
  { id, detach, worker, ...settings }: Options,
  name: string,
): Promise<number> {
  const { output } = session;
  const input = { pipeline: name, ...settings };
  const { request, pipeline } = validateRun(await session.project(), input);
  if (detach && worker)
    throw new BackfillError('bad_input', '--detach would end the worker that --worker hosts; choose one');
  const remote = configuredTemporal() !== undefined;
  // A run that workers elsewhere serve needs no database here.
  const database =
    !remote || worker || (await session.hasConfiguredDatabase()) ? await session.database() : undefined;
  if (request.dryRun && database) return dryRun(session, database, request);

  const client = await session.client();
  const existing = id === undefined ? undefined : await describeWorkflow(client, id);
  const live = existing && isLive(existing) ? existing : undefined;
  // Attaching to a run whose own worker has died takes its place.
  const hosts =
    !detach && (live ? live.taskQueue.startsWith(PRIVATE_QUEUE) && (worker || !remote) : worker || !remote);
  const taskQueue = live?.taskQueue ?? (hosts ? PRIVATE_QUEUE + randomUUID() : taskQueueFromEnvironment());
  if (!hosts && !(await hasWorkers(client, taskQueue))) {
    const problem = `no worker serves the task queue ${taskQueue}`;
    if (!database && !detach)
      throw new BackfillError(
        'bad_config',
        `${problem}, and no database is configured; start backfill worker, or set DATABASE_URL and add --worker`,
      );
    output.note(
      `warning: ${problem}; the run waits until you start one with backfill ${remote ? 'worker' : 'dev'}`,
    );
  }
  const hosted = hosts ? await hostWorker(session, { taskQueue, logLevel: 'off' }) : undefined;

  output.note(
    `Writing ${pipeline.target.table} in ${database?.name ?? "the workers' database"}${hosts || !database ? '' : ', if the workers use that database too'}`,
  );
  const interrupted = interruption();
  const readers = request.downstream ? downstreamOf((await session.project()).pipelines, name) : [];
  const expected = Object.fromEntries([pipeline, ...readers].map((each) => [each.name, expectationOf(each)]));
  const started = live
    ? (await session.backfills()).get(live.workflowId)
    : await (await import('../../client.js')).startRun(client, input, { id, taskQueue, expected });
  const { uiUrl } = await session.temporal();
  output.note(
    `${live ? 'Attached to run' : 'Run'} ${started.runId}${uiUrl ? `  ${uiUrl}/namespaces/default/workflows/${encodeURIComponent(started.runId)}` : ''}`,
  );
  if (detach) {
    const loadId = (await describeWorkflow(client, started.runId))?.raw.workflowExecutionInfo?.firstRunId;
    output.result({ runId: started.runId, loadId, pipeline: name, status: 'running' }, [
      `Follow it with: backfill run ${shellWord(name)} --id ${shellWord(started.runId)}`,
    ]);
    return EXIT.ok;
  }
  const following = (): Promise<number> => follow(session, database, started, interrupted);
  return hosted ? hosted.runUntil(following) : following();
}

async function follow(
  session: Session,
  database: Database | undefined,
  started: BackfillRun,
  interrupted: Promise<void>,
): Promise<number> {
  const { output } = session;
  const began = performance.now();
  const view = new ProgressView(output.note);
  const cancelled = interrupted.then(async (): Promise<RunSummary> => {
    view.sayOnce(
      'Cancelling: windows in flight are rolled back. Press Ctrl-C again to leave without waiting.',
    );
    return (await cancelRun(session, started)).summary;
  });
  const summary = await Promise.race([
    started.result({ onProgress: view.update, intervalMs: 300 }),
    cancelled,
  ]).finally(() => view.clear());
  output.result(
    summary,
    describeRun(
      session,
      summary,
      await readDetails(database, summary),
      formatDuration(performance.now() - began),
    ),
  );
  return exitStatusOf(summary);
}

import { randomUUID } from 'node:crypto';
import { expectationOf } from '../../config/fingerprint';
import { downstreamOf, findPipeline } from '../../config/project';
import { taskQueueFromEnvironment, type RunRequest } from '../../config/run-input';
import { badConfig, badInput } from '../../errors';
import { planDryRun } from '../../inspect/dry-run';
import { readDetails, type Details } from '../../inspect/history';
import { validateRun } from '../../plan/plan';
import type { Database } from '../../postgres/database';
import { emptySummary, WHOLE_RUN, type RunInput, type RunSummary } from '../../protocol';
import type { BackfillRun } from '../../temporal/client';
import { describeWorkflow, hasWorkers, isLive } from '../../temporal/lookup';
import { configuredTemporal } from '../../temporal/settings';
import { count } from '../../text';
import { commandLine, interruption, perform, wholeNumber, type Register } from '../command';
import type { Session } from '../session';
import {
  andMore,
  describeFailure,
  describeOutcomes,
  describeWarnings,
  EXIT,
  FAILURES_SHOWN,
  formatBytes,
  formatDuration,
  shellWord,
} from '../terminal/output';
import { ProgressView } from '../terminal/progress';
import { cancelRun } from './steer';
import { hostWorker } from './worker';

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

async function execute(session: Session, options: Options, name: string): Promise<number> {
  const { id, detach, worker, ...settings } = options;
  const { output } = session;
  const input = { pipeline: name, ...settings };
  const { request, pipeline } = validateRun(await session.project(), input);
  if (detach && worker) throw badInput('--detach would end the worker that --worker hosts; choose one');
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
      throw badConfig(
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
    : await (await import('../../temporal/client.js')).startRun(client, input, { id, taskQueue, expected });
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
  // The summary is worth printing without them.
  const details =
    summary.status === 'failed'
      ? await database?.use((db) => readDetails(db, summary.loadId, FAILURES_SHOWN)).catch(() => undefined)
      : undefined;
  output.result(summary, describeRun(session, summary, details, formatDuration(performance.now() - began)));
  return exitStatusOf(summary);
}

function describeRun(
  session: Session,
  summary: RunSummary,
  details: Details | undefined,
  took: string,
): string[] {
  const steps = [summary, ...summary.downstream];
  const reruns = steps
    .filter(({ windows }) => windows.failed > 0)
    .map(({ pipeline }) => `  ${commandLine(session, ['run', pipeline, '--only', 'failed'])}`);
  return [
    ...steps.flatMap((step) => describeStep(step, details)),
    `Run ${summary.runId} ${summary.status} after ${took}.`,
    ...(reruns.length > 0 ? ['A failed window is left as it was. Once the cause is mended:', ...reruns] : []),
  ];
}

function describeStep(summary: RunSummary, details: Details | undefined): string[] {
  const { pipeline, windows, rows, strategies, warnings, failures } = summary;
  const counts = `${count(windows.total, 'window')} (${describeOutcomes(windows)}), ${count(rows, 'row')}`;
  return [
    ...(windows.total > 0
      ? [`${pipeline}: ${counts}`]
      : failures.length > 0
        ? []
        : [`${pipeline}: no window to load`]),
    ...strategies.map(
      ({ strategy, reason, windows: amount }) => `  ${strategy} for ${count(amount, 'window')}: ${reason}`,
    ),
    ...describeWarnings(warnings),
    ...failures
      .slice(0, FAILURES_SHOWN)
      .flatMap(({ window, ...failure }) =>
        describeFailure(
          window === WHOLE_RUN ? 'error' : `  ${window}`,
          failure,
          details?.get(`${pipeline} ${window}`),
        ),
      ),
    ...andMore(windows.failed - FAILURES_SHOWN, 'failure', `backfill history ${shellWord(pipeline)}`),
  ];
}

function exitStatusOf({ status, failures, windows }: RunSummary): number {
  if (status !== 'failed') return status === 'cancelled' ? EXIT.cancelled : EXIT.ok;
  const whole = failures.find(({ window }) => window === WHOLE_RUN);
  if (whole?.code === 'unreachable') return EXIT.unreachable;
  return whole && windows.total === 0 ? EXIT.usage : EXIT.found;
}

const LABELS_SHOWN = 10;

/** Plans here, without Temporal, so that not even a workflow is created. */
export async function dryRun(session: Session, database: Database, request: RunRequest): Promise<number> {
  const project = await session.project();
  const { total, warnings, preview } = await database.use((db) =>
    planDryRun({ db, project, pipeline: findPipeline(project, request.pipeline), asOf: Date.now() }, request),
  );
  const summary: RunSummary = {
    ...emptySummary({ runId: '', loadId: '' }, request.pipeline, total),
    status: 'completed',
    warnings,
    plan: preview,
  };
  const readers = request.downstream ? downstreamOf(project.pipelines, request.pipeline) : [];
  const size = (bytes: number | null): string =>
    bytes === null
      ? 'unknown until a window has loaded'
      : bytes === 0
        ? 'none'
        : `roughly ${formatBytes(bytes)}`;
  const details = [
    `${preview.windows.slice(0, LABELS_SHOWN).join(', ')}${total > LABELS_SHOWN ? ', …' : ''}`,
    ...preview.strategies.map(
      ({ strategy, windows, reason }) => `${strategy} for ${count(windows, 'window')}: ${reason}`,
    ),
    `disk for staging: ${size(preview.stagingBytes)}`,
    `disk for undo, if every row changes: ${size(preview.undoBytes)}`,
    ...readers.map(({ name }) => `then ${name}, where it reads a window that changed`),
  ];
  session.output.result(summary, [
    `${request.pipeline}: ${count(total, 'window')} to load in ${database.name}`,
    ...(total > 0 ? details.map((line) => `  ${line}`) : []),
    ...describeWarnings(warnings),
    'This was a dry run: nothing was created.',
  ]);
  return EXIT.ok;
}

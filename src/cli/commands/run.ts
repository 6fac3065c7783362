import { randomUUID } from 'node:crypto';
import { expectationOf } from '../../config/fingerprint';
import { taskQueueFromEnvironment, type RunRequest } from '../../config/run-input';
import type { Pipeline } from '../../config/schema';
import { badConfig, badInput } from '../../errors';
import { previewRun } from '../../inspect/dry-run';
import { readDetails } from '../../inspect/history';
import { findRun } from '../../ledger/runs';
import { pipelinesOf } from '../../plan/graph';
import { validateRun } from '../../plan/plan';
import type { Database } from '../../postgres/database';
import type { RunAllInput, RunInput, RunSummary } from '../../protocol';
import { rerunsOf } from '../../run/rerun';
import { flagsOf } from '../../shell';
import type { BackfillRun } from '../../temporal/client';
import { describeWorkflow, hasWorkers, isLive } from '../../temporal/lookup';
import { configuredTemporal } from '../../temporal/settings';
import { count } from '../../text';
import { interruption, perform, wholeNumber, type Register } from '../command';
import type { Session } from '../session';
import { EXIT, FAILURES_SHOWN, formatDuration } from '../terminal/output';
import { ProgressView } from '../terminal/progress';
import { describeDryRun, describeRun, exitStatusOf } from '../terminal/run-report';
import { cancelRun } from './steer';
import { hostWorker } from './worker';

interface Options extends Omit<RunInput, 'pipeline'> {
  all?: boolean;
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
    .argument('[pipeline]')
    .option('--all', 'run every pipeline once, each after those that it reads')
    .option('--from <period>', 'the first period or id, included: 2025-01-31, 2025-01, 2025-W05')
    .option('--to <period>', 'the last period or id, included')
    .option('--keys <a,b>', 'only these keys')
    .option('--only <states>', 'only windows that are missing, failed, stale or partial')
    .option('--concurrency <n>', 'how many windows load at once (default: 4)', wholeNumber)
    .option('--newest-first', 'load the latest windows first')
    .option('--max-failures <n>', 'give up the rest once this many windows have failed', wholeNumber)
    .option(
      '--downstream',
      'also load the windows of other pipelines that read a changed one, or are behind in the range',
    )
    .option('--atomic', 'stage every window, then publish all in one transaction, or none')
    .option('--review', 'like --atomic, but show the diff and wait for backfill approve')
    .option('--unfreeze', 'load the frozen windows between --from and --to too')
    .option('--dry-run', 'show the plan, and create nothing')
    .option('--id <run>', 'attach to the live run with this id, or else start one with it')
    .option('--detach', 'start the run and exit')
    .option('--worker', 'host a worker for this run, as happens anyway on the local Temporal');
  perform(command, 'backfill run daily_revenue --from 2025-01-01 --to 2025-01-31', execute);
};

async function execute(session: Session, options: Options, name?: string): Promise<number> {
  const { id, detach, worker, ...settings } = options;
  const { output } = session;
  if (name === undefined && !settings.all) throw badInput('name the pipeline to run, or add --all');
  const input = { pipeline: name, ...settings } as RunInput | RunAllInput;
  const project = await session.project();
  const { request } = validateRun(project, input);
  const pipelines = pipelinesOf(project, request);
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

  if (hosts) output.note(`Writing ${describeTargets(pipelines, database!.name)}`);
  const interrupted = interruption();
  const expected = Object.fromEntries(pipelines.map((each) => [each.name, expectationOf(each)]));
  const started = live
    ? (await session.backfills()).get(live.workflowId)
    : await (await import('../../temporal/client.js')).startRun(client, input, { id, taskQueue, expected });
  const { uiUrl } = await session.temporal();
  output.note(
    `${live ? 'Attached to run' : 'Run'} ${started.runId}${uiUrl ? `  ${uiUrl}/namespaces/default/workflows/${encodeURIComponent(started.runId)}` : ''}`,
  );
  if (detach) {
    const loadId = (await describeWorkflow(client, started.runId))?.raw.workflowExecutionInfo?.firstRunId;
    output.result({ runId: started.runId, loadId, pipeline: pipelines[0]!.name, status: 'running' }, [
      `Follow it with: ${session.suggest(['run', name ?? '--all', '--id', started.runId])}`,
    ]);
    return EXIT.ok;
  }
  const following = (): Promise<number> =>
    follow(session, started, { database, interrupted, input, worker, elsewhere: hosts ? [] : pipelines });
  return hosted ? hosted.runUntil(following) : following();
}

const TARGETS_NAMED = 3;

function describeTargets(pipelines: readonly Pipeline[], database: string): string {
  const places = [...new Set(pipelines.map(({ target }) => target.warehouse))].map((warehouse) => {
    const tables = [
      ...new Set(
        pipelines.filter(({ target }) => target.warehouse === warehouse).map(({ target }) => target.table),
      ),
    ];
    const listed = tables.length > TARGETS_NAMED ? count(tables.length, 'table') : tables.join(', ');
    return `${listed} in ${warehouse === undefined ? database : `the warehouse ${warehouse}`}`;
  });
  return places.join(', and ');
}

interface Following {
  database: Database | undefined;
  interrupted: Promise<void>;
  input: RunInput | RunAllInput;
  /** Whether `--worker` was given, which a rerun needs again. */
  worker: boolean | undefined;
  /** The run's pipelines, unless this process hosts their worker and so has said where they go. */
  elsewhere: readonly Pipeline[];
}

async function follow(
  session: Session,
  started: BackfillRun,
  { database, interrupted, input, worker, elsewhere }: Following,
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
  const sayWhere = ({ database: theirs }: RunSummary): void => {
    if (theirs && elsewhere.length > 0)
      view.sayOnce(`The worker writes ${describeTargets(elsewhere, theirs)}`);
  };
  const onProgress = (progress: RunSummary): void => {
    sayWhere(progress);
    view.update(progress);
  };
  const summary = await Promise.race([started.result({ onProgress }), cancelled]).finally(() => view.clear());
  sayWhere(summary);
  const hasFailed = summary.status === 'failed';
  // The summary is worth printing without these. A run that was attached to has an input of its own.
  const recorded = await (hasFailed ? database : undefined)
    ?.use(async (db) => ({
      details: await readDetails(db, summary.loadId, FAILURES_SHOWN),
      run: await findRun(db, summary.loadId),
    }))
    .catch(() => undefined);
  const { suggest } = session;
  const needed = hasFailed ? rerunsOf(await session.project(), recorded?.run?.input ?? input, summary) : [];
  const reruns = needed.map(({ words }) => suggest([...words, ...flagsOf({ worker })]));
  const details = recorded?.details;
  output.result(
    summary,
    describeRun(summary, { details, reruns, suggest, took: formatDuration(performance.now() - began) }),
  );
  return exitStatusOf(summary);
}

/** Plans here, without Temporal, so that not even a workflow is created. */
async function dryRun(session: Session, database: Database, request: RunRequest): Promise<number> {
  const project = await session.project();
  const summary = await database.use((db) => previewRun(db, project, request, Date.now()));
  session.output.result(summary, describeDryRun(project, request, summary, database.name));
  return EXIT.ok;
}

import { BackfillError } from '../errors';
import { hasLedger, migrate } from '../ledger/migrate';
import { closePredecessors, findRun, openRun, requireOpenRun, type Run } from '../ledger/runs';
import { findStep, insertStep, readPlan, type Step } from '../ledger/steps';
import { attemptTag, endEarlierAttempts } from '../ledger/tags';
import { prepareJob } from '../load/job';
import { layoutOf } from '../load/layout';
import { fingerprintOf, meetsExpectation } from '../pipeline/fingerprint';
import { downstreamOf } from '../pipeline/graph';
import { findPipeline, timeZoneOf } from '../pipeline/project';
import { parseRunInput, type RunRequest } from '../pipeline/run-input';
import type { Pipeline, Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { findTable } from '../postgres/table';
import { transaction } from '../postgres/transaction';
import type { PlanRequest, RunPlan, StepPlan, StepRef } from '../protocol';
import { shorten } from '../text';
import type { Window } from '../windows/window';
import type { Attempt, RunContext } from './context';
import { inspectSource } from './feedback';
import { previewRun } from './preview';
import { requestedEnds } from './range';
import { annotate, isCatchUp, selectPages } from './select';
import { selectReaders } from './select-readers';
import { survey, type Survey } from './survey';
import { ensureTable } from './target-table';

const LABEL_PAGE = 1000;
const LABEL_LENGTH = 100;

/** All that can be said against a run's input without a database. */
export function validateRun(project: Project, input: unknown): { request: RunRequest; pipeline: Pipeline } {
  const request = parseRunInput(input);
  const pipeline = findPipeline(project, request.pipeline);
  requestedEnds(pipeline, layoutOf(pipeline, undefined), request);
  return { request, pipeline };
}

/** Writes the run's windows to the ledger, so that the workflow needs only their ordinals. */
export async function planRun(
  { database, project }: RunContext,
  start: PlanRequest,
  attempt: Attempt,
): Promise<RunPlan> {
  requireExpectedLogic(project, start);
  const { request, pipeline } = validateRun(project, start.input);
  const settings = { concurrency: request.concurrency, maxFailures: request.maxFailures ?? null };
  return database.use(async (db) => {
    if (request.dryRun) {
      const { total, warnings, preview } = await previewRun(db, project, request, start.asOf);
      return { ...settings, first: stepPlan(pipeline, { total, warnings }, []), downstream: [], preview };
    }
    await migrate(db);
    const run = await openRun(db, { ...start, kind: 'run', subject: pipeline.name });
    await closePredecessors(db, run);
    const first = await planStep({ db, project, pipeline, run, step: 0, attempt }, request, (found) =>
      selectPages(found, request),
    );
    const downstream = request.downstream
      ? downstreamOf(project.pipelines, pipeline.name).map(({ name }) => name)
      : [];
    return { ...settings, first, downstream, preview: null };
  }, attempt.signal);
}

/** Plans a later step, from what the steps before it changed. */
export function planDownstream(
  { database, project }: RunContext,
  ref: StepRef & { pipeline: string },
  attempt: Attempt,
): Promise<StepPlan> {
  const pipeline = findPipeline(project, ref.pipeline);
  return database.use(async (db) => {
    const run = (await findRun(db, ref.loadId)) ?? notInLedger(db);
    const request = parseRunInput(run.input);
    return planStep(
      { db, project, pipeline, run, step: ref.step, attempt },
      request,
      async function* (found) {
        const readers = await selectReaders(found, run.run);
        yield request.newestFirst ? readers.reverse() : readers;
      },
    );
  }, attempt.signal);
}

function requireExpectedLogic(project: Project, { expected = {} }: PlanRequest): void {
  for (const [name, expectation] of Object.entries(expected)) {
    const pipeline = project.pipelines.find((candidate) => candidate.name === name);
    if (pipeline && meetsExpectation(pipeline, expectation)) continue;
    // During a rolling deploy, the next attempt may reach a newer worker.
    throw new BackfillError(
      'pipeline_changed',
      `the worker's definition of ${name} is not the one in the config that started this run, so nothing was written; deploy this config to the workers, add --worker to load with it here, or name the workers' own with --config`,
      { retryable: true },
    );
  }
}

export async function requireStep(db: Connection, ref: StepRef): Promise<Step> {
  // A run that an earlier release planned meets the present ledger here.
  await hasLedger(db);
  return (await findStep(db, ref)) ?? notInLedger(db);
}

/** A page of labels, for Temporal's UI. */
export async function readLabels(db: Connection, step: Step, from: number): Promise<string[]> {
  return (await readPlan(db, step, from, LABEL_PAGE)).map(({ label }) => shorten(label, LABEL_LENGTH));
}

interface Planning {
  db: Connection;
  project: Project;
  pipeline: Pipeline;
  run: Run;
  step: number;
  attempt: Attempt;
}

async function planStep(
  planning: Planning,
  request: RunRequest,
  select: (survey: Survey) => AsyncIterable<Window[]>,
): Promise<StepPlan> {
  const { db, project, pipeline, run, step, attempt } = planning;
  const ref = { loadId: run.loadId, step };
  const tag = attemptTag(run.run, step, 'plan', attempt.number);
  if (attempt.number > 1) await endEarlierAttempts(db, tag);
  await transaction(db, { timeZone: timeZoneOf(pipeline), tag }, async () => {
    await requireOpenRun(db, run.run);
    if (await findStep(db, ref)) return;
    const existing = await findTable(db, pipeline.target.table);
    const warnings = await inspectSource(db, pipeline, existing, run.asOf);
    const table = existing ?? (await ensureTable(db, pipeline, run.asOf));
    // Finds a setting that names no column now, rather than once for each window.
    const { grid } = await prepareJob(db, pipeline);
    const found = await survey(db, project, pipeline, table, run.asOf);
    const facts = {
      pipeline: pipeline.name,
      fingerprint: fingerprintOf(pipeline),
      undoForMs: pipeline.target.undoFor,
      notify: pipeline.onChange !== undefined,
    };
    const catchUp = step === 0 && isCatchUp(request);
    await insertStep(
      db,
      { ...facts, run: run.run, step, table, grid, catchUp, warnings },
      annotate(found, select(found)),
    );
  });
  const planned = await requireStep(db, ref);
  return stepPlan(pipeline, planned, await readLabels(db, planned, 0));
}

function stepPlan(
  { name, retry, timeout, throttle, source }: Pipeline,
  { total, warnings }: Pick<Step, 'total' | 'warnings'>,
  labels: string[],
): StepPlan {
  const waitForMs = ('files' in source && source.waitFor) || 0;
  return {
    pipeline: name,
    total,
    labels,
    retry,
    timeoutMs: timeout,
    windowsPerMinute: throttle.windowsPerMinute ?? null,
    waitForMs,
    warnings,
  };
}

function notInLedger(db: Connection): never {
  throw new BackfillError(
    'bad_config',
    `this run is not in the ledger of ${db.name}; give all workers of a task queue the same database`,
    { retryable: true },
  );
}

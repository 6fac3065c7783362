import { findPipeline, timeZoneOf } from '../config/project';
import type { RunRequest } from '../config/run-input';
import type { Pipeline, Project } from '../config/schema';
import { hasLedger } from '../ledger/migrate';
import { stepPlan, validateRun, type Attempt, type RunContext } from '../plan/plan';
import { selectWindows } from '../plan/select';
import { survey } from '../plan/survey';
import type { Connection } from '../postgres/connection';
import { peek, transaction } from '../postgres/transaction';
import type { DryRunPlan, PlanRequest, RunPlan } from '../protocol';
import { openSource } from '../sources';
import { openTarget } from '../targets';
import type { Prepared } from '../targets/target';

const WINDOWS_LISTED = 1000;

export interface DryRun {
  total: number;
  warnings: string[];
  preview: DryRunPlan;
}

/** Plans a run and creates nothing: a table that is missing exists only inside a savepoint. */
export async function planDryRun(
  db: Connection,
  project: Project,
  request: RunRequest,
  asOf: number,
): Promise<DryRun> {
  const pipeline = findPipeline(project, request.pipeline);
  const plan = async (): Promise<DryRun> => {
    const prepared = await prepareWithUpstream(db, project, pipeline, asOf);
    const windows = await selectWindows(await survey(db, project, pipeline, prepared, asOf), request);
    const target = await openTarget(pipeline).resolve(db);
    const { refusals, ...estimate } = await target.estimate(db, windows, request.concurrency, asOf);
    return {
      total: windows.length,
      warnings: [
        ...prepared.warnings,
        ...refusals.map(({ code, message }) => `windows would fail with ${code}: ${message}`),
      ],
      preview: { windows: windows.slice(0, WINDOWS_LISTED).map(({ label }) => label), ...estimate },
    };
  };
  // An upgrade of the ledger takes a transaction of its own.
  await hasLedger(db);
  return transaction(db, { timeZone: timeZoneOf(pipeline) }, () => peek(db, plan));
}

/** The target as a run would find or create it, and likewise those that it reads. Call it in a savepoint, and roll that back. */
export async function prepareWithUpstream(
  db: Connection,
  project: Project,
  pipeline: Pipeline,
  asOf: number,
): Promise<Prepared> {
  const warnings: string[] = [];
  for (const entry of pipeline.after) {
    const upstream = 'pipeline' in entry ? findPipeline(project, entry.pipeline) : undefined;
    if (!upstream || !openSource(upstream).describe || (await openTarget(upstream).find(db)).table) continue;
    const { table } = await prepareWithUpstream(db, project, upstream, asOf);
    warnings.push(`${table.name} does not exist; run ${upstream.name} first`);
  }
  const prepared = await openTarget(pipeline).prepare(db, asOf);
  const created = prepared.created ? [`${prepared.table.name} does not exist; a run would create it`] : [];
  return { ...prepared, warnings: [...warnings, ...prepared.warnings, ...created] };
}

/** The plan of a workflow that was started with `dryRun`. */
export async function answerDryRun(
  { database, project }: RunContext,
  start: PlanRequest,
  { signal }: Attempt,
): Promise<RunPlan> {
  const { request, pipeline } = validateRun(project, start.input);
  const { preview, ...step } = await database.use(
    (db) => planDryRun(db, project, request, start.asOf),
    signal,
  );
  return {
    concurrency: request.concurrency,
    maxFailures: null,
    first: stepPlan(pipeline, step, []),
    downstream: [],
    preview,
  };
}

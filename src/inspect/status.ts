import { timeZoneOf } from '../config/project';
import type { RunRequest } from '../config/run-input';
import type { Pipeline, Project } from '../config/schema';
import { BackfillError } from '../errors';
import { hasLedger } from '../ledger/migrate';
import type { ValidRun } from '../plan/plan';
import { statesOf, type WindowState } from '../plan/states';
import { askedEnds, keysOf, knownSpan, survey, windowsIn } from '../plan/survey';
import type { Connection } from '../postgres/connection';
import { transaction } from '../postgres/transaction';
import { openTarget } from '../targets';
import { readOpenRuns, type OpenRun } from './history';

/** From the best to the worst. A window that is not frozen is in the worst state that applies to it. */
export const STATES = ['frozen', 'done', 'partial', 'stale', 'missing', 'failed'] as const;
export type State = (typeof STATES)[number];

export interface WindowStatus {
  window: string;
  key: string | null;
  state: State;
  /** The failure's code; for a stale window, whether its `input` or its `logic` changed. */
  reason?: string;
}

export interface PipelineStatus {
  pipeline: string;
  table: string;
  /** `frozen` is there only if the table has such a rule. */
  counts: Record<Exclude<State, 'frozen'> | 'total', number> & { frozen?: number };
  openRuns: OpenRun[];
  windows: WindowStatus[];
}

export interface Statuses {
  pipelines: PipelineStatus[];
  errors: { pipeline: string; error: BackfillError }[];
}

/** One pipeline that does not fit its table must not hide the state of the others. */
export async function readStatuses(
  db: Connection,
  project: Project,
  asked: readonly ValidRun[],
): Promise<Statuses> {
  const { pipelines, errors }: Statuses = { pipelines: [], errors: [] };
  for (const { pipeline, request } of asked) {
    try {
      pipelines.push(await readStatus(db, project, pipeline, request));
    } catch (error) {
      if (!(error instanceof BackfillError) || error.code === 'unreachable') throw error;
      errors.push({ pipeline: pipeline.name, error });
    }
  }
  return { pipelines, errors };
}

/** The state of a pipeline's windows. Creates nothing. */
export async function readStatus(
  db: Connection,
  project: Project,
  pipeline: Pipeline,
  range: Pick<RunRequest, 'from' | 'to' | 'keys'>,
): Promise<PipelineStatus> {
  // An upgrade of the ledger takes a transaction of its own.
  const ledger = await hasLedger(db);
  return transaction(db, { timeZone: timeZoneOf(pipeline), repeatableRead: true }, async () => {
    const target = openTarget(pipeline);
    const placed = await target.find(db);
    if (placed.table && (await target.isGone?.(db))) placed.table = undefined;
    const found = await survey({ db, project, pipeline, asOf: Date.now() }, placed);
    const known = knownSpan(found) ?? found.ends;
    const { lo = known.lo, hi = known.hi } = await askedEnds(found, range);
    const span = lo === undefined || hi === undefined ? null : { lo, hi };
    const all = windowsIn(found, span, await keysOf(found, range.keys));
    const states = await statesOf(found, all);
    const counts: PipelineStatus['counts'] = {
      total: all.length,
      done: 0,
      partial: 0,
      stale: 0,
      missing: 0,
      failed: 0,
      ...(found.frozen.pipelines.length > 0 && { frozen: 0 }),
    };
    const windows = all.map(({ label, key }, index): WindowStatus => {
      const status = stateOf(states[index]!);
      counts[status.state] = (counts[status.state] ?? 0) + 1;
      return { window: label, key, ...status };
    });
    const openRuns = ledger ? await readOpenRuns(db, pipeline.name) : [];
    return {
      pipeline: pipeline.name,
      table: placed.table?.name ?? pipeline.target.table,
      counts,
      openRuns,
      windows,
    };
  });
}

function stateOf(state: WindowState): Pick<WindowStatus, 'state' | 'reason'> {
  if (state.frozen) return { state: 'frozen' };
  if (state.failure) return { state: 'failed', reason: state.failure };
  if (state.missing) return { state: 'missing' };
  if (state.staleInput || state.staleLogic)
    return { state: 'stale', reason: state.staleInput ? 'input' : 'logic' };
  return { state: state.partial ? 'partial' : 'done' };
}

import { readOpenRuns, type OpenRun } from '../ledger/history';
import { hasLedger } from '../ledger/migrate';
import { timeZoneOf } from '../pipeline/project';
import type { RunRequest } from '../pipeline/run-input';
import type { Pipeline, Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { findTable } from '../postgres/table';
import { transaction } from '../postgres/transaction';
import { conditionsOf, type Condition } from './conditions';
import { keysOf, requestedEnds } from './range';
import { knownSpan, survey, windowsIn } from './survey';

/** From the best to the worst. A window is in the worst state that applies to it. */
export const STATES = ['done', 'partial', 'stale', 'missing', 'failed'] as const;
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
  counts: Record<State | 'total', number>;
  openRuns: OpenRun[];
  windows: WindowStatus[];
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
    const table = await findTable(db, pipeline.target.table);
    const found = await survey(db, project, pipeline, table, Date.now());
    const known = knownSpan(found) ?? found.ends;
    const { lo = known.lo, hi = known.hi } = requestedEnds(pipeline, found.layout, range);
    const span = lo === undefined || hi === undefined ? null : { lo, hi };
    const all = windowsIn(found, span, await keysOf(db, pipeline, found.layout, range.keys));
    const conditions = await conditionsOf(found, all);
    const counts = { total: all.length, done: 0, partial: 0, stale: 0, missing: 0, failed: 0 };
    const windows = all.map(({ label, key }, index): WindowStatus => {
      const status = stateOf(conditions[index]!);
      counts[status.state]++;
      return { window: label, key, ...status };
    });
    const openRuns = ledger ? await readOpenRuns(db, pipeline.name) : [];
    return {
      pipeline: pipeline.name,
      table: table?.name ?? pipeline.target.table,
      counts,
      openRuns,
      windows,
    };
  });
}

function stateOf(condition: Condition): Pick<WindowStatus, 'state' | 'reason'> {
  if (condition.failure) return { state: 'failed', reason: condition.failure };
  if (condition.missing) return { state: 'missing' };
  if (condition.staleInput || condition.staleLogic)
    return { state: 'stale', reason: condition.staleInput ? 'input' : 'logic' };
  return { state: condition.partial ? 'partial' : 'done' };
}

import type { Connection } from '../postgres/connection';
import { emptySummary, type RunStatus, type RunSummary, type WindowFailure } from '../protocol';
import type { RunKind } from './runs';
import { findStep, type Step } from './steps';
import { readFailures, summarise, type RecordedFailure } from './summary';

export interface OpenRun {
  runId: string;
  startedAt: string;
}

export interface ChangedWindow {
  window: string;
  added: number;
  changed: number;
  removed: number;
}

/** What a run, a repair or an undo did to one table. */
export interface PastRun extends Omit<RunSummary, 'pipeline' | 'downstream' | 'failures'> {
  kind: RunKind;
  /** The pipeline that was asked for, the table of a repair, or the run that an undo reverted. */
  subject: string;
  input: unknown;
  startedAt: string;
  closedAt: string | null;
  changed: ChangedWindow[];
  /** All of them. */
  failures: RecordedFailure[];
}

export interface HistoryFilter {
  pipeline: string;
  /** The root of the pipeline's table, whose repairs and undos are included. */
  root: number | null;
  /** Only the runs with this run id or load id. */
  id: string | null;
  limit: number;
}

type RunRow = Pick<PastRun, 'runId' | 'loadId' | 'kind' | 'subject' | 'input' | 'startedAt' | 'closedAt'> & {
  status: RunStatus;
  failure: WindowFailure | null;
  step: number | null;
};

const isoTime = (column: string): string =>
  `to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

/** The latest runs of a pipeline that have not closed: they are live, or were terminated from outside. */
export function readOpenRuns(db: Connection, pipeline: string): Promise<OpenRun[]> {
  return db.rows<OpenRun>(
    `select run_id as "runId", ${isoTime('started_at')} as "startedAt" from _backfill.runs r
     where closed_at is null and exists (select from _backfill.steps where run = r.run and pipeline = $1)
     order by run desc limit 5`,
    [pipeline],
  );
}

/** Newest first. A run that failed before it had a plan is there too. */
export async function readHistory(
  db: Connection,
  { pipeline, root, id, limit }: HistoryFilter,
): Promise<PastRun[]> {
  const rows = await db.rows<RunRow>(
    `select run_id as "runId", load_id as "loadId", kind, subject, input, status, failure, step,
       ${isoTime('started_at')} as "startedAt", ${isoTime('closed_at')} as "closedAt"
     from _backfill.runs left join _backfill.steps using (run)
     where case when kind = 'run' then coalesce(pipeline, subject) = $1 else root = $2::oid end
       and ($3::text is null or $3 in (run_id, load_id))
     order by run desc, step desc limit $4`,
    [pipeline, root, id, limit],
  );
  const runs: PastRun[] = [];
  for (const { failure, step: number, ...run } of rows) {
    const step = number === null ? undefined : await findStep(db, { loadId: run.loadId, step: number });
    const { windows, rows, repeats, dropped, strategies, warnings } = step
      ? await summarise(db, step)
      : emptySummary(run, pipeline);
    runs.push({
      ...run,
      windows: run.closedAt ? { ...windows, cancelled: windows.pending, pending: 0 } : windows,
      ...{ rows, repeats, dropped, strategies, warnings },
      changed: step ? await readChanges(db, step) : [],
      failures: [
        ...(failure ? [{ ...failure, detail: null }] : []),
        ...(step ? await readFailures(db, step, null) : []),
      ],
    });
  }
  return runs;
}

function readChanges(db: Connection, { run, step }: Step): Promise<ChangedWindow[]> {
  return db.rows<ChangedWindow>(
    `select label as window, added::float8, changed::float8, removed::float8 from _backfill.receipts
     where run = $1 and step = $2 and outcome = 'written' order by lo, ordinal`,
    [run, step],
  );
}

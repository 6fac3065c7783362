import { readLoadedRows } from '../../ledger/loads';
import { hasLedger } from '../../ledger/migrate';
import { workOf, type Job, type Work } from '../../load/job';
import type { Connection } from '../../postgres/connection';
import { peek, readOnly } from '../../postgres/transaction';
import type { RunPreview } from '../../protocol';
import { parameterNames, parameterValue } from '../../sources/sql/parameters';
import { SqlTemplate } from '../../sources/sql/template';
import type { Window } from '../../windows/window';

const SAMPLES = 24;
/** A tuple's header and its line pointer. */
const ROW_OVERHEAD = 28;
/** Undo keeps a row as an array of text, with an ordinal and an index entry. */
const UNDO_OVERHEAD = 64;

interface Size {
  rows: number;
  width: number;
}

export interface DiskQuestion {
  windows: readonly Window[];
  concurrency: number;
  /** A swap builds a partition beside the stage. */
  swaps: boolean;
  asOf: number;
}

/** A rough guess from the ledger and the planner's statistics, for a sample of the windows. It computes none. */
export async function forecastDisk(
  db: Connection,
  job: Job,
  { windows, concurrency, swaps, asOf }: DiskQuestion,
): Promise<Pick<RunPreview, 'stagingBytes' | 'undoBytes'>> {
  if (windows.length === 0) return { stagingBytes: 0, undoBytes: 0 };
  const { pipeline, table, grid } = job;
  const { mode, undoFor } = pipeline.target;
  const stride = Math.ceil(windows.length / SAMPLES);
  const sample = windows.filter((_, index) => index % stride === 0);
  const labels = sample.map(({ label }) => label);
  const loaded = (await hasLedger(db))
    ? await readLoadedRows(db, table.root, pipeline.name, labels)
    : undefined;
  // The planner takes a table that was never vacuumed to have ten pages.
  const occupied = (await peek(db, () => db.execute(`select from ${table.sql} limit 1`))) > 0;
  const placed = grid.column !== null || grid.axis === null;

  let [largest, undo, known] = [0, 0, false];
  for (const window of sample) {
    const work = workOf(db, job, window, asOf);
    const stored = await estimate(db, `select * from ${table.sql} t where ${work.scope('t')}`);
    const last = loaded?.get(window.label);
    const present = !occupied ? 0 : (last ?? (placed ? stored.rows : 0));
    const source = await estimateSource(work);
    const rows = last ?? (present > 1 ? present : source?.rows);
    const width = stored.width || (source?.width ?? 0);
    if (rows === undefined) continue;
    known = true;
    largest = Math.max(largest, rows * (width + ROW_OVERHEAD));
    const replaced = mode === 'append' || !occupied ? 0 : mode === 'overwrite' ? present : rows;
    // Where an overwrite finds a window empty, undo needs no more than that fact.
    const noted = mode === 'overwrite' && present === 0 ? 0 : rows;
    undo += replaced * (width + ROW_OVERHEAD + UNDO_OVERHEAD) + noted * (ROW_OVERHEAD + UNDO_OVERHEAD);
  }
  return {
    stagingBytes: known
      ? Math.round(largest * Math.min(concurrency, windows.length) * (swaps ? 2 : 1))
      : null,
    undoBytes: undoFor === 0 ? 0 : known ? Math.round((undo * windows.length) / sample.length) : null,
  };
}

async function estimateSource(work: Work): Promise<Size | undefined> {
  const { source } = work.pipeline;
  if (!('sql' in source) || source.database !== undefined) return undefined;
  const template = await SqlTemplate.parse(source.sql, 'source.sql', parameterNames(work));
  const query = template.render((parameter) => parameterValue(work, parameter));
  return estimate(work.db, `select * from ${query} source`);
}

async function estimate(db: Connection, query: string): Promise<Size> {
  const { rows } = await peek(db, () => readOnly(db, `explain (format json) ${query}`));
  const [{ Plan: plan }] = (
    rows[0] as { 'QUERY PLAN': [{ Plan: Record<'Plan Rows' | 'Plan Width', number> }] }
  )['QUERY PLAN'];
  return { rows: plan['Plan Rows'], width: plan['Plan Width'] };
}

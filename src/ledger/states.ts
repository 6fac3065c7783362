import type { Connection } from '../postgres/connection';
import type { Span, Window } from '../windows/window';
import type { Slot } from './receipts';
import { toWindow, type WindowRow } from './steps';

/** What the ledger knows of a window that a pipeline has tried. */
export interface WindowState extends Window {
  /** The claim of its last load; null if it has never loaded. */
  token: number | null;
  fingerprint: string | null;
  /** The signature of the files that it was loaded from. */
  input: string | null;
  partial: boolean;
  /** An undo has taken away rows on which its load relied. */
  disturbed: boolean;
  /** The code with which its last attempt failed. */
  failure: string | null;
}

/** The windows with these labels, or all whose last attempt failed. */
export async function readStates(
  db: Connection,
  root: number,
  pipeline: string,
  which: readonly string[] | 'failed',
): Promise<WindowState[]> {
  const rows = await db.rows<WindowRow & Omit<WindowState, 'span'>>(
    `select label, key, lo, hi, token::float8, fingerprint, input, partial, disturbed is true as disturbed, failure from _backfill.windows
     where root = $1::oid and pipeline = $2 and ${which === 'failed' ? 'failure is not null' : 'label = any ($3)'}`,
    [root, pipeline, ...(which === 'failed' ? [] : [which])],
  );
  return rows.map((row) => {
    const { token, fingerprint, input, partial, disturbed, failure } = row;
    return { ...toWindow(row), token, fingerprint, input, partial, disturbed, failure };
  });
}

/** The smallest span that holds every window that the pipeline has tried. */
export async function readTriedSpan(db: Connection, root: number, pipeline: string): Promise<Span | null> {
  const { lo, hi } = await db.row<{ lo: string | null; hi: string }>(
    'select min(lo) as lo, max(hi) as hi from _backfill.windows where root = $1::oid and pipeline = $2',
    [root, pipeline],
  );
  return lo === null ? null : { lo: BigInt(lo), hi: BigInt(hi) };
}

export interface Precedent {
  label: string;
  columns: string[];
  version: string;
  fingerprint: string;
  rows: number;
}

/** The last load of this window or, failing that, of the nearest one before it. */
export async function readPrecedent(db: Connection, { step, window }: Slot): Promise<Precedent | undefined> {
  const [precedent] = await db.rows<Precedent>(
    `select label, columns, version, fingerprint, rows::float8 from _backfill.windows
     where root = $1::oid and pipeline = $2 and coalesce(key, '') = $3 and coalesce(lo, 0) <= $4 and token is not null
     order by coalesce(lo, 0) desc limit 1`,
    [step.root, step.pipeline, window.key ?? '', String(window.span?.lo ?? 0)],
  );
  return precedent;
}

import type { Connection } from '../postgres/connection';
import type { Window } from '../windows/window';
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
  /** The code with which its last attempt failed. */
  failure: string | null;
}

export async function readStates(
  db: Connection,
  root: number,
  pipeline: string,
  failedOnly = false,
): Promise<WindowState[]> {
  const rows = await db.rows<WindowRow & Omit<WindowState, 'span'>>(
    `select label, key, lo, hi, token::float8, fingerprint, input, partial, failure from _backfill.windows
     where root = $1::oid and pipeline = $2 ${failedOnly ? 'and failure is not null' : ''}`,
    [root, pipeline],
  );
  return rows.map((row) => {
    const { token, fingerprint, input, partial, failure } = row;
    return { ...toWindow(row), token, fingerprint, input, partial, failure };
  });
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

import type { Connection } from '../postgres/connection';
import type { Grid, Window } from '../windows/window';
import type { Receipt } from './receipts';
import { toWindow, type WindowRow } from './steps';

/** A stretch of a table that a run, a repair or an undo has dealt with. */
export interface Touch extends Window {
  grid: Grid;
  /** The token at which it was published; 0 for a failure. */
  published: number;
}

/** The last change to each stretch of a table since `token`. */
export function readWritesSince(db: Connection, root: number, token: number): Promise<Touch[]> {
  return readTouches(db, `r.root = $1::oid and published > $2 and outcome = 'written'`, [root, token]);
}

export function readRunTouches(
  db: Connection,
  run: number,
  pipeline: string,
  outcomes: Receipt['outcome'][],
): Promise<Touch[]> {
  return readTouches(db, 'run = $1 and pipeline = $2 and outcome = any ($3)', [run, pipeline, outcomes]);
}

async function readTouches(db: Connection, condition: string, values: unknown[]): Promise<Touch[]> {
  const rows = await db.rows<WindowRow & Pick<Touch, 'grid' | 'published'>>(
    `select r.label, part.key, part.lo, part.hi, grid, coalesce(max(published), 0)::float8 as published
     from _backfill.receipts r join _backfill.steps s using (run, step),
       lateral (select r.key, r.lo, r.hi union all select null, moved_lo, moved_hi where moved_lo is not null) part
     where ${condition} group by 1, 2, 3, 4, 5`,
    values,
  );
  return rows.map((row) => ({ ...toWindow(row), grid: row.grid, published: row.published }));
}

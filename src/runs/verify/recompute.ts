import type { Precedent } from '../../ledger/states';
import { checkBounds } from '../../load/checks/bounds';
import { checkKeys } from '../../load/checks/keys';
import { namedKey, type Work } from '../../load/job';
import { createStage, stageRows, type Stage } from '../../load/stage';
import type { Connection } from '../../postgres/connection';
import { copyBetween } from '../../postgres/copy-between';
import { digestRows, everyRow } from '../../postgres/rows';
import { peek, transaction } from '../../postgres/transaction';
import type { Reading } from '../../sources/source';
import { contrastOf, rewritePairs } from './contrast';
import type { Contrast } from './report';

const SECOND = 'pg_temp.backfill_second';

/** The rows that a run would publish for a window, before the pipeline's own checks. */
export async function compute(work: Work, precedent?: Precedent): Promise<Stage> {
  const stage = await stageRows(work, precedent);
  await checkBounds(work, stage);
  await checkKeys(work, stage);
  return stage;
}

export interface Recomputation {
  /** It has the snapshot of the first computation, but a transaction of its own, so a `now()` that escaped pinning shows. */
  db: Connection;
  snapshot: string;
  order: Reading['reorder'];
  /** Hears of input whose order could not be changed. */
  warn(warning: string): void;
}

/** Computes the window again, and tells how that differs from `first`; null if it does not. */
export function recompute(work: Work, first: Stage, again: Recomputation): Promise<Contrast | null> {
  const { db, snapshot, order } = again;
  const { writable, grid } = work;
  return transaction(db, { timeZone: grid.timeZone, repeatableRead: true, snapshot }, async () => {
    const second = await compute({ ...work, db, reorder: order }, first.precedent);
    for (const warning of second.warnings) again.warn(warning);
    const [ours, theirs] = await Promise.all([
      digestRows(work.db, first.sql, everyRow, writable),
      digestRows(db, second.sql, everyRow, writable),
    ]);
    if (ours === theirs) return null;
    const supplied = [first, second].flatMap(({ rows, columns }) => (rows > 0 ? columns : []));
    const columns = writable.filter((column) => supplied.includes(column));
    return peek(work.db, async () => {
      await work.db.execute(createStage(SECOND, writable));
      await copyBetween(db, `select * from ${second.sql}`, work.db, SECOND);
      const table = { ...work.table, sql: first.sql };
      const sides = { db: work.db, table, scope: everyRow, stage: { ...second, sql: SECOND, columns } };
      return contrastOf(work.db, rewritePairs(sides, namedKey(work)), columns);
    });
  });
}

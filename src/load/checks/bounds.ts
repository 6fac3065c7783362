import { BackfillError } from '../../errors';
import { count } from '../../text';
import type { Work } from '../job';
import { placesRows, type Stage } from '../stage';
import { findOffenders } from './offenders';

/** A row outside its window would be written again by every window, and replaced by none. */
export async function checkBounds(work: Work, stage: Stage): Promise<void> {
  const { db, grid, pipeline, scope } = work;
  if (stage.rows === 0 || (!grid.column && !grid.keyColumn) || !placesRows(work, stage)) return;
  const outside = `(${scope('s')}) is not true`;
  if (pipeline.source.outsideWindow === 'drop') {
    stage.dropped = await db.execute(`delete from ${stage.sql} s where ${outside}`);
    stage.rows -= stage.dropped;
    return;
  }
  const offenders = await findOffenders(db, stage, outside);
  if (!offenders) return;
  throw new BackfillError(
    'outside_window',
    `the source gave ${count(offenders.amount, 'row')} outside the window, of ${count(stage.rows, 'row')}; filter it by the window's bounds, or set source.outsideWindow to 'drop'`,
    offenders,
  );
}

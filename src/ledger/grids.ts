import type { Connection } from '../postgres/connection';
import type { Step } from './steps';

/**
 * Gives a table that has no grid the step's. Without one, windows that reach the fence together each lock the whole
 * table, and so take turns. It needs no lock itself, because no window can be sharing the table yet.
 */
export async function offerGrid(db: Connection, { root, grid }: Step): Promise<void> {
  await db.execute(
    `insert into _backfill.grids select $1::oid, $2 where not exists (select from _backfill.grids where root = $1::oid)
     on conflict do nothing`,
    [root, grid.id],
  );
}

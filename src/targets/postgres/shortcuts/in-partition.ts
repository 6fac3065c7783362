import { columnList } from '../../../postgres/rows';
import { readOnlyOnceBegun } from '../../../postgres/transaction';
import { seeded } from '../../../sources/sql/pinned-query';
import { insertIntoStage } from '../../../sources/sql/source-query';
import { fillRequestOf } from '../../../stage/job';
import { createStage, stageOf, type Stage } from '../../../stage/stage';
import { createPartitionTable, type SwapPlan } from '../partitions/build';
import { planSwap, SWAP_SHARE } from '../partitions/strategy';
import type { Load } from '../publish';
import { unlessRefused, type Glimpse } from './glimpse';

/** Where a swap is likely: stages the query's rows in the table that would become the partition, which spares a copy. */
export async function stageInPartition(
  load: Load,
  token: string,
  { query, supplied, columns, changedShare, precedent }: Glimpse,
): Promise<{ stage: Stage; plan: SwapPlan } | undefined> {
  const { db, job } = load;
  const givesWholeRows = columns.length === job.writable.length && !job.loadIdColumn;
  if (changedShare < SWAP_SHARE || !givesWholeRows || job.pipeline.source.outsideWindow === 'drop')
    return undefined;
  const plan = await planSwap(load);
  if (!plan) return undefined;
  return unlessRefused(db, async () => {
    const sql = await createPartitionTable(load, plan, token);
    const request = fillRequestOf(load, sql);
    const rows = await insertIntoStage(request, query, supplied, (insert) =>
      seeded(request, () => readOnlyOnceBegun(db, insert)),
    );
    // The table's own check has refused any row outside the window.
    return { stage: { ...(await stageOf(load, sql, { rows, columns }, precedent)), inBounds: true }, plan };
  });
}

/** For when it is not to be a swap after all. */
export async function moveToTemporary({ db }: Load, stage: Stage): Promise<void> {
  const sql = db.temporary('stage');
  await db.batch([
    createStage(sql, stage.columns),
    `insert into ${sql} select ${columnList(stage.columns)} from ${stage.sql}`,
    `drop table ${stage.sql}`,
  ]);
  stage.sql = sql;
}

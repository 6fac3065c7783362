import type { Receipt } from '../../ledger/receipts';
import { stepTag } from '../../ledger/tags';
import { RAISE_WORK_MEM, withBriefLocks } from '../../postgres/transaction';
import { createPartitions } from '../create-partitions';
import type { Load } from '../job';
import { overwrite } from '../modes/overwrite';
import { inTransaction, publishStage } from '../publish';
import type { Stage } from '../stage';
import type { Built } from './build';
import { exchange } from './exchange';
import { outwaitSnapshots } from './snapshots';
import { unsafeSwap } from './strategy';

/** How long a swap waits for readers: briefly where a rewrite may stand in, and longer where it may not. */
const PATIENCE_MS = { auto: 2000, swap: 90_000 };

/** Publishes a partition that an earlier transaction built and committed. */
export async function swapIn(
  load: Load,
  token: string,
  stage: Stage,
  built: Built,
  reason: string,
): Promise<Receipt> {
  const { db, step } = load;
  const forced = load.pipeline.target.strategy === 'swap';
  const patience = PATIENCE_MS[forced ? 'swap' : 'auto'];
  try {
    return await inTransaction(load, async () => {
      const unseen =
        built.present === 0 ||
        (await outwaitSnapshots(db, built.xid, stepTag(step.run, step.step), patience));
      return publishStage(load, token, stage, async () => {
        const swapped = unseen && (await withBriefLocks(db, patience, () => exchange(load, built)));
        if (swapped) return { ...swapped, strategy: 'swap', reason };
        const hindrance = unseen
          ? 'another transaction kept the table open'
          : 'a transaction with an older snapshot would have seen the window empty';
        if (forced) throw unsafeSwap(hindrance);
        await db.execute(RAISE_WORK_MEM);
        await createPartitions(load, built);
        return { ...(await overwrite(load, built)), strategy: 'rewrite', reason: hindrance };
      });
    });
  } finally {
    // If the connection is gone, closing the run drops it.
    await db.execute(`drop table if exists ${built.sql}`).catch(() => undefined);
  }
}

import { claimWindow, contended, lostRace } from '../ledger/fence';
import type { Change, Receipt } from '../ledger/receipts';
import { readPrecedent } from '../ledger/states';
import { checkStage } from './checks';
import { createPartitions } from './create-partitions';
import { compare, SMALL_WINDOW } from './diff';
import type { Load } from './job';
import { MODES } from './modes';
import { inTransaction, publishStage } from './publish';
import { sourceInRun } from './shared-rows';
import { stageRows, type Stage } from './stage';
import { buildPartition } from './swap/build';
import { AS_CONFIGURED, chooseStrategy } from './swap/strategy';
import { swapIn } from './swap/swap';
import { advanceCounters } from './write/counters';

const MAX_STAGINGS = 8;

/** Loads one window. It may be called any number of times, at once, from any number of workers. */
export async function loadWindow(load: Load): Promise<Receipt> {
  for (let stagings = 1; ; stagings++) {
    try {
      const receipt = await attempt(load);
      if (receipt) return receipt;
    } catch (error) {
      if (!lostRace(error) || stagings >= MAX_STAGINGS) throw error;
    }
  }
}

/**
 * 1. Claim a token, before the source is read.
 * 2. Stage the rows where no other attempt can touch them.
 * 3. Check them.
 * 4. Publish: in this transaction, or for a swap in a second one, once the new partition is committed.
 *
 * Returns nothing if the window must be staged again.
 */
async function attempt(load: Load): Promise<Receipt | undefined> {
  const next = await inTransaction(load, async () => {
    const { token, receipt } = await claimWindow(load.db, load, load.reads);
    if (receipt) return receipt;
    const source = await sourceInRun(load);
    if (typeof source === 'function') return source;
    const stage = await stageRows({ ...load, source }, await readPrecedent(load.db, load));
    await checkStage(load, stage);

    const { mode } = load.pipeline.target;
    if (mode !== 'update') stage.warnings.push(...(await advanceCounters(load.db, load.reactions, stage)));
    const choice = mode === 'overwrite' ? await chooseStrategy(load, stage) : undefined;
    if (choice?.swap) {
      const built = await buildPartition(load, stage, choice.swap, token);
      return () => swapIn(load, token, stage, built, choice.reason);
    }
    // Others must not wait for a new partition's locks through a long write, so those commit first.
    if (mode !== 'update' && (await createPartitions(load, stage)) && stage.rows > SMALL_WINDOW)
      return undefined;
    return publishStage(load, token, stage, () => write(load, stage, choice?.reason));
  });
  return typeof next === 'function' ? next() : next;
}

async function write(load: Load, stage: Stage, reason: string | undefined): Promise<Change> {
  const { mode, strategy } = load.pipeline.target;
  // A forced swap comes here only with a window that looked unchanged before the locks were taken.
  if (strategy === 'swap' && reason === AS_CONFIGURED && !(await compare({ ...load, stage }, true)).same) {
    throw contended(`rows of ${load.table.name} kept changing`);
  }
  return { ...(await MODES[mode](load, stage)), ...(reason && { strategy: 'rewrite', reason }) };
}

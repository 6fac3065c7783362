import { claimWindow, lostRace } from '../../ledger/fence';
import type { Change, Receipt } from '../../ledger/receipts';
import { readPrecedent } from '../../ledger/states';
import { checkStage } from '../../stage/checks';
import { readSharedInput, sharedFill } from '../../stage/shared-rows';
import { stageRows, type Stage } from '../../stage/stage';
import { modeOf } from './modes';
import { whileInputMoves } from './modes/live-rows';
import { buildPartition, type Built } from './partitions/build';
import { createPartitions } from './partitions/create';
import type { Choice } from './partitions/strategy';
import { swapIn } from './partitions/swap';
import { inTransaction, publishStage, type Load } from './publish';
import { keptChanging } from './write/changes';
import { advanceCounters } from './write/counters';
import { compare, sidesOf, SMALL_WINDOW } from './write/diff';

const MAX_STAGINGS = 8;

/** What an attempt's transaction came to. */
export type Progress =
  | { next: 'done'; receipt: Receipt }
  | { next: 'swap'; token: string; stage: Stage; built: Built }
  | { next: 'read shared input' | 'stage again' };

/** Loads one window. It may be called any number of times, at once, from any number of workers. */
export async function loadWindow(
  load: Load,
  attempt: (load: Load) => Promise<Progress> = stageAndPublish,
): Promise<Receipt> {
  for (let stagings = 1; ; stagings++) {
    try {
      const progress = await inTransaction(load, () => attempt(load));
      if (progress.next === 'done') return progress.receipt;
      if (progress.next === 'swap') return await swapIn(load, progress.token, progress.stage, progress.built);
      if (progress.next === 'read shared input')
        await inTransaction(load, () => readSharedInput(load, load.slot.step));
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
 */
async function stageAndPublish(load: Load): Promise<Progress> {
  const { job } = load;
  const staged = await claimAndStage(load);
  if ('next' in staged) return staged;
  const { token, stage } = staged;
  const choice = await modeOf(job).strategy?.(load, stage);
  if (choice?.swap)
    return { next: 'swap', token, stage, built: await buildPartition(load, stage, choice.swap, token) };
  // Others must not wait for a new partition's locks through a long write, so those commit first.
  if (job.pipeline.mode.inserts && (await createPartitions(load, stage)) && stage.rows > SMALL_WINDOW)
    return { next: 'stage again' };
  return { next: 'done', receipt: await publishInPlace(load, token, stage, choice) };
}

/** A checked stage and its claim, or else what to do instead. Call it inside a transaction. */
export async function claimAndStage(load: Load): Promise<{ token: string; stage: Stage } | Progress> {
  const { db, job, slot } = load;
  const { token, receipt } = await claimWindow(db, slot, load.upstreamRoots);
  if (receipt) return { next: 'done', receipt };

  const fill = await sharedFill(load, slot.step);
  if (fill === 'unread') return { next: 'read shared input' };
  const stage = await stageRows(load, await readPrecedent(db, job.owner, slot.window), fill);
  await checkStage(load, stage);
  await modeOf(job).complete?.(load, stage);
  if (job.pipeline.mode.inserts) stage.warnings.push(...(await advanceCounters(db, job.reactions, stage)));
  return { token, stage };
}

/** Publishes by writing rows, into partitions that exist. */
export function publishInPlace(load: Load, token: string, stage: Stage, choice?: Choice): Promise<Receipt> {
  return whileInputMoves(load, stage, () =>
    publishStage(load, token, stage, () => write(load, stage, choice)),
  );
}

async function write(load: Load, stage: Stage, choice: Choice | undefined): Promise<Change> {
  if (choice?.onlyIfUnchanged && !(await compare(sidesOf(load, stage), true)).same)
    throw keptChanging(load.job.table);
  const change = await modeOf(load.job).write(load, stage);
  return choice ? { ...change, strategy: 'rewrite', reason: choice.reason } : change;
}

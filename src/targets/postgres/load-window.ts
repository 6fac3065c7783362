import { claimWindow, lostRace } from '../../ledger/fence';
import type { Change, Receipt } from '../../ledger/receipts';
import { readPrecedent, type Precedent } from '../../ledger/states';
import { stageName } from '../../ledger/undo-data';
import { checkStage } from '../../stage/checks';
import { parkStage, withParked, type Parked } from '../../stage/parking';
import { readSharedInput, sharedFill } from '../../stage/shared-rows';
import { stageRows, type Fill, type Stage } from '../../stage/stage';
import { modeOf } from './modes';
import { whileInputMoves } from './modes/live-rows';
import { buildPartition, type Built } from './partitions/build';
import { createPartitions, wouldBlockOthers } from './partitions/create';
import type { Choice } from './partitions/strategy';
import { swapIn } from './partitions/swap';
import { inTransaction, publishStage, type Load } from './publish';
import { takeShortcut } from './shortcuts';
import { keptChanging } from './write/changes';
import { advanceCounters } from './write/counters';
import { compare, sidesOf, SMALL_WINDOW } from './write/diff';

const MAX_STAGINGS = 8;

/** What an attempt's transaction came to. */
export type Progress =
  | { next: 'done'; receipt: Receipt }
  | { next: 'swap'; token: string; stage: Stage; built: Built }
  | { next: 'write'; token: string; stage: Stage; choice: Choice | undefined; parked: Parked }
  | { next: 'read shared input' };

/** Loads one window. It may be called any number of times, at once, from any number of workers. */
export async function loadWindow(
  load: Load,
  attempt: (load: Load, isFirst: boolean) => Promise<Progress> = stageAndPublish,
): Promise<Receipt> {
  for (let stagings = 1; ; stagings++) {
    try {
      const progress = await inTransaction(load, () => attempt(load, stagings === 1));
      if (progress.next === 'done') return progress.receipt;
      if (progress.next === 'swap') return await swapIn(load, progress.token, progress.stage, progress.built);
      if (progress.next === 'write') {
        const { token, stage, choice, parked } = progress;
        return await withParked(load.db, stage, parked, (unpark) =>
          inTransaction(load, () => unpark().then(() => publishInPlace(load, token, stage, choice))),
        );
      }
      await inTransaction(load, () => readSharedInput(load, load.slot.step));
    } catch (error) {
      if (!lostRace(error) || stagings >= MAX_STAGINGS) throw error;
    }
  }
}

/**
 * 1. Claim a token, before the source is read.
 * 2. Stage the rows where no other attempt can touch them, unless a shortcut needs no stage. After a lost race none is tried.
 * 3. Check them.
 * 4. Publish: in this transaction, or in a second one, once a new partition is committed.
 */
async function stageAndPublish(load: Load, isFirst: boolean): Promise<Progress> {
  const { job } = load;
  const claimed = await claim(load);
  if ('next' in claimed) return claimed;
  const { token, precedent, fill } = claimed;

  const receipt = isFirst && (await takeShortcut(load, token, precedent));
  if (receipt) return { next: 'done', receipt };
  const stage = await stageRows(load, precedent, fill);
  await makeReady(load, stage);

  const choice = await modeOf(job).strategy?.(load, stage);
  if (choice?.swap)
    return { next: 'swap', token, stage, built: await buildPartition(load, stage, choice.swap, token) };
  const parked = job.pipeline.mode.inserts && (await providePartitions(load, token, stage));
  if (parked) return { next: 'write', token, stage, choice, parked };
  return { next: 'done', receipt: await publishInPlace(load, token, stage, choice) };
}

/**
 * Others must not wait for a new partition's locks through a long write, so those commit first. The stage is then
 * parked for the next transaction, if possible before they are taken.
 */
async function providePartitions(load: Load, token: string, stage: Stage): Promise<Parked | undefined> {
  const park = (): Promise<Parked> => parkStage(load.db, stageName(load.slot.step.run, token));
  const isLarge = stage.rows > SMALL_WINDOW;
  const parked = isLarge && (await wouldBlockOthers(load, stage)) ? await park() : undefined;
  const blocks = await createPartitions(load, stage);
  return parked ?? (isLarge && blocks ? park() : undefined);
}

/** A checked stage and its claim, or else what to do instead. Call it inside a transaction. */
export async function claimAndStage(load: Load): Promise<{ token: string; stage: Stage } | Progress> {
  const claimed = await claim(load);
  if ('next' in claimed) return claimed;
  const stage = await stageRows(load, claimed.precedent, claimed.fill);
  await makeReady(load, stage);
  return { token: claimed.token, stage };
}

interface Claimed {
  token: string;
  precedent: Precedent | undefined;
  fill: Fill | undefined;
}

async function claim(load: Load): Promise<Claimed | Progress> {
  const { db, job, slot } = load;
  const { token, receipt } = await claimWindow(db, slot, load.upstreamRoots);
  if (receipt) return { next: 'done', receipt };
  const fill = await sharedFill(load, slot.step);
  if (fill === 'unread') return { next: 'read shared input' };
  return { token, fill, precedent: await readPrecedent(db, job.owner, slot.window) };
}

async function makeReady(load: Load, stage: Stage): Promise<void> {
  const { db, job } = load;
  await checkStage(load, stage);
  await modeOf(job).complete?.(load, stage);
  if (job.pipeline.mode.inserts) stage.warnings.push(...(await advanceCounters(db, job.reactions, stage)));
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

import { BackfillError } from '../../errors';
import { readPartitionTree } from '../../postgres/partition-tree';
import { countRows } from '../../postgres/rows';
import { peek } from '../../postgres/transaction';
import { changedShare, compare, SMALL_WINDOW } from '../diff';
import type { Work } from '../job';
import type { StagedRows } from '../stage';
import { readBlueprint, replicaObstacle } from './blueprint';
import { unsupplied, type SwapPlan } from './build';
import { findSite, NO_PARENT_YET } from './site';

export interface Choice {
  /** Null for a rewrite. */
  swap: SwapPlan | null;
  reason: string;
}

export const AS_CONFIGURED = 'set by target.strategy';

/** From this share of changed rows on, building indexes afresh beats maintaining them. */
const SWAP_SHARE = 0.2;

export function unsafeSwap(reason: string): BackfillError {
  return new BackfillError(
    'unsafe_swap',
    `cannot swap: ${reason}; set target.strategy to 'auto' or 'rewrite'`,
  );
}

/** How an `overwrite` is published. Leaves no lock on the table. */
export async function chooseStrategy(work: Work, stage: StagedRows): Promise<Choice> {
  const { db, pipeline, partitions } = work;
  if (pipeline.target.strategy === 'rewrite') return rewrite(AS_CONFIGURED);
  const guess = findSite(work, partitions);
  if (pipeline.target.strategy === 'auto') {
    if (typeof guess === 'string') return rewrite(guess);
    if (stage.rows <= SMALL_WINDOW) return rewrite('the window is small');
  }
  return peek(db, () => weighSwap(work, stage));
}

async function weighSwap(work: Work, stage: StagedRows): Promise<Choice> {
  const { db, table, scope } = work;
  const forced = work.pipeline.target.strategy === 'swap';
  const ruledOut = (reason: string): Choice => {
    if (forced) throw unsafeSwap(reason);
    return rewrite(reason);
  };
  const site = findSite(work, table.partitioned ? await readPartitionTree(db, table) : null);
  if (typeof site === 'string') return site === NO_PARENT_YET ? rewrite(site) : ruledOut(site);
  const blueprint = await readBlueprint(db, site);
  if (blueprint.obstacle) return ruledOut(blueprint.obstacle);
  // Reading the partition itself keeps this look out of the way of other windows' swaps.
  const sides = { db, table: { ...table, sql: site.holder?.sql ?? table.sql }, scope, stage };
  const present = site.holder ? await countRows(db, sides.table.sql, scope) : 0;
  if (present > 0 && !site.leaf) return ruledOut("the window's rows are in the DEFAULT partition");
  const replicas = present > 0 && (await replicaObstacle(db));
  if (replicas) return ruledOut(replicas);
  if (stage.rows === 0) return rewrite('the source is empty');
  const swap = (reason: string): Choice => ({ swap: { site, blueprint, present }, reason });
  if (forced)
    return present === stage.rows && (await compare(sides, true)).same
      ? rewrite(AS_CONFIGURED)
      : swap(AS_CONFIGURED);

  if (blueprint.hasForeignKeys)
    return rewrite('the table has foreign keys, which a swap would check while readers wait');
  if (present === 0)
    return site.leaf && blueprint.indexes.length === 0
      ? rewrite('the partition is empty and has no index')
      : swap('the window is new');
  if (unsupplied(work, stage).length > 0)
    return rewrite('the table has columns that the source does not supply');
  const removedShare = 1 - stage.rows / present;
  if (removedShare >= SWAP_SHARE || (await changedShare(sides)) >= SWAP_SHARE)
    return swap('many rows differ');
  return rewrite('few rows differ');
}

function rewrite(reason: string): Choice {
  return { swap: null, reason };
}

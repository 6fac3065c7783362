import type { BackfillError } from '../../errors';
import { SMALL_WINDOW } from '../../load/diff';
import { workOf, type Job } from '../../load/job';
import { readBlueprint, replicaObstacle } from '../../load/swap/blueprint';
import { findSite, NO_PARENT_YET, type Site } from '../../load/swap/site';
import { AS_CONFIGURED, unsafeSwap } from '../../load/swap/strategy';
import type { Connection } from '../../postgres/connection';
import type { StrategyUse } from '../../protocol';
import { count } from '../../text';
import type { Window } from '../../windows/window';

export interface StrategyForecast {
  strategies: StrategyUse[];
  /** What windows would fail with, where a swap is forced and not possible. */
  refusals: BackfillError[];
}

type Choice = Omit<StrategyUse, 'windows'>;

const REASONS_LISTED = 20;

/** How the windows would be written, as far as the catalog tells. The rest depends on their rows. */
export async function forecastStrategies(
  db: Connection,
  job: Job,
  windows: readonly Window[],
): Promise<StrategyForecast> {
  const uses = new Map<string, StrategyUse>();
  const bySite = new Map<number, Choice>();
  const choose = async (window: Window): Promise<Choice> => {
    const { mode, strategy } = job.pipeline.target;
    if (mode !== 'overwrite') return { strategy: mode, reason: 'set by target.mode' };
    if (strategy === 'rewrite') return { strategy, reason: AS_CONFIGURED };
    const site = findSite(workOf(db, job, window, 0), job.partitions);
    if (site === NO_PARENT_YET) return { strategy: 'rewrite', reason: site };
    if (typeof site === 'string') return ruledOut(job, site);
    const { oid } = site.leaf ?? site.parent;
    if (!bySite.has(oid)) bySite.set(oid, await chooseAt(db, job, site));
    return bySite.get(oid)!;
  };
  for (const window of windows) {
    const choice = await choose(window);
    const key = `${choice.strategy} ${choice.reason}`;
    uses.set(key, { ...choice, windows: (uses.get(key)?.windows ?? 0) + 1 });
  }
  const listed = [...uses.values()].sort((a, b) => b.windows - a.windows).slice(0, REASONS_LISTED);
  return {
    strategies: listed.filter(({ strategy }) => strategy !== 'fail'),
    refusals: listed.filter(({ strategy }) => strategy === 'fail').map(({ reason }) => unsafeSwap(reason)),
  };
}

async function chooseAt(db: Connection, job: Job, site: Site): Promise<Choice> {
  const { occupied } = await db.row<{ occupied: boolean }>(
    'select coalesce(pg_relation_size($1::oid) > 0, false) as occupied',
    [site.holder?.oid ?? null],
  );
  const { hasForeignKeys, ...blueprint } = await readBlueprint(db, site);
  const obstacle = blueprint.obstacle ?? (occupied && site.leaf ? await replicaObstacle(db) : null);
  if (obstacle) return ruledOut(job, obstacle);
  const unless = occupied && !site.leaf ? ', unless its rows are in the DEFAULT partition' : '';
  if (job.pipeline.target.strategy === 'swap') return { strategy: 'swap', reason: AS_CONFIGURED + unless };
  if (hasForeignKeys) return ruledOut(job, 'the table has foreign keys');
  return {
    strategy: 'swap',
    reason: `each has a partition to itself${unless}; one with up to ${count(SMALL_WINDOW, 'row')}, or few that differ, is rewritten instead`,
  };
}

function ruledOut({ pipeline }: Job, reason: string): Choice {
  return { strategy: pipeline.target.strategy === 'swap' ? 'fail' : 'rewrite', reason };
}

import { checkValues } from '../../../stage/checks';
import { hasSoundKeys } from '../../../stage/normalise';
import { stageOf, type Stage } from '../../../stage/stage';
import type { Load } from '../publish';
import { advanceCounters } from '../write/counters';
import type { CheapQuery } from './cheap-query';

/**
 * Does for the rows of `sql`, which are the query's and lie in the window, all else that comes before the publish of
 * a stage. Nothing if a key is repeated, since they cannot be changed.
 */
export async function standIn(
  load: Load,
  { precedent, columns }: CheapQuery,
  sql: string,
  rows: number,
): Promise<Stage | undefined> {
  const stage = await stageOf(load, sql, { rows, columns }, precedent);
  if (!(await hasSoundKeys(load, stage))) return undefined;
  await checkValues(load, stage);
  stage.warnings.push(...(await advanceCounters(load.db, load.job.reactions, stage)));
  return stage;
}

import type { Work } from '../job';
import type { Stage } from '../stage';
import { checkBounds } from './bounds';
import { checkKeys } from './keys';
import { checkNotNull } from './not-null';
import { checkQueries } from './queries';
import { checkRowCount } from './row-count';

/** Throws if the stage must not be published. The first two may also remove rows from it. */
type Check = (work: Work, stage: Stage) => Promise<void>;

const CHECKS: readonly Check[] = [checkBounds, checkKeys, checkNotNull, checkRowCount, checkQueries];

export async function checkStage(work: Work, stage: Stage): Promise<void> {
  for (const check of CHECKS) await check(work, stage);
}

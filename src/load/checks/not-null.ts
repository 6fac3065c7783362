import { BackfillError } from '../../errors';
import { field } from '../../postgres/rows';
import { requireColumn } from '../../postgres/table';
import { count, names } from '../../text';
import type { Work } from '../job';
import type { Stage } from '../stage';
import { findOffenders } from './offenders';

export async function checkNotNull({ db, pipeline }: Work, stage: Stage): Promise<void> {
  for (const name of stage.rows === 0 ? [] : pipeline.checks.notNull) {
    const column = requireColumn({ name: 'the source', columns: stage.columns }, name, 'checks.notNull');
    const offenders = await findOffenders(db, stage, `${field('s', column)} is null`);
    if (!offenders) continue;
    throw new BackfillError(
      'check_failed',
      `checks.notNull: ${names([name])} is NULL in ${count(offenders.amount, 'row')}; correct the source, or relax the check`,
      offenders,
    );
  }
}

import { BackfillError } from '../../errors';
import { columnList, sampleRows } from '../../postgres/rows';
import { peek, readOnly } from '../../postgres/transaction';
import { PinnedQuery } from '../../sources/sql/pinned-query';
import { seeded } from '../../sources/sql/seed';
import { count } from '../../text';
import type { Work } from '../job';
import type { Stage } from '../stage';

/** The pipeline's own queries, each of which returns the rows that it objects to. */
export async function checkQueries(work: Work, stage: Stage): Promise<void> {
  const { db } = work;
  for (const [name, sql] of Object.entries(work.pipeline.checks.sql)) {
    const subject = `checks.sql.${name}`;
    const staged = `select ${columnList(stage.columns)} from ${stage.sql}`;
    const bad = (await PinnedQuery.prepare(work, sql, subject, staged)).render(work);
    const { rows } = await peek(db, () =>
      seeded(work, () => readOnly(db, `select count(*)::float8 as amount from ${bad} bad`)),
    );
    const { amount } = rows[0] as { amount: number };
    if (amount === 0) continue;
    throw new BackfillError(
      'check_failed',
      `${subject} found ${count(amount, 'bad row')}; correct the source, or relax the check`,
      {
        detail: await seeded(work, () => sampleRows(db, bad)),
      },
    );
  }
}

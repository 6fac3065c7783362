import { BackfillError } from '../../errors';
import { columnList, sampleRows } from '../../postgres/rows';
import { peek, readOnly } from '../../postgres/transaction';
import { parameterNames, parameterValue } from '../../sources/sql/parameters';
import { SqlTemplate } from '../../sources/sql/template';
import { count } from '../../text';
import type { Work } from '../job';
import type { Stage } from '../stage';

/** The pipeline's own queries, each of which returns the rows that it objects to. */
export async function checkQueries(work: Work, stage: Stage): Promise<void> {
  const { db } = work;
  for (const [name, sql] of Object.entries(work.pipeline.checks.sql)) {
    const subject = `checks.sql.${name}`;
    const template = await SqlTemplate.parse(sql, subject, ['staged', ...parameterNames(work)]);
    const query = template.render((parameter) =>
      parameter.name === 'staged' ? 'staged' : parameterValue(work, parameter),
    );
    const bad = `with staged as not materialized (select ${columnList(stage.columns)} from ${stage.sql}) select * from ${query} bad`;
    const { rows } = await peek(db, () =>
      readOnly(db, `select count(*)::float8 as amount from (${bad}) bad`),
    );
    const { amount } = rows[0] as { amount: number };
    if (amount === 0) continue;
    throw new BackfillError(
      'check_failed',
      `${subject} found ${count(amount, 'bad row')}; correct the source, or relax the check`,
      {
        detail: await sampleRows(db, bad),
      },
    );
  }
}

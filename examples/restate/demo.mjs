import { randomBytes } from 'node:crypto';
import { tour } from '../tour.mjs';

await tour(import.meta.url, async ({ env, say, sql, backfill }) => {
  const totals = async (when) => {
    const [{ months, quarters }] = await sql(
      'select (select sum(revenue) from revenue) as months, (select sum(revenue) from quarters) as quarters',
    );
    say(`${when}, the months add up to ${months} and the quarters to ${quarters}.`);
  };
  await sql(`drop table if exists sales, closed_months, revenue, quarters;
    create table closed_months (month date primary key);
    create table sales as
      select date '2025-01-01' + i % 181 as sold_on, (array['north', 'south', 'west'])[1 + i % 3] as region,
        (20 + i % 80)::numeric(12, 2) as total, (case when i % 10 = 0 then 20 else 0 end)::numeric(12, 2) as refunded
      from generate_series(1, 9000) i`);
  env.RELEASE = '1';
  await backfill('run revenue --downstream');
  await totals('With refunds counted as revenue');

  say('Finance closes January. Then the logic changes, and the six months are restated for review.');
  await sql(`insert into closed_months values ('2025-01-01')`);
  env.RELEASE = '2';
  const run = `restate-${randomBytes(3).toString('hex')}`;
  await backfill(`run revenue --from 2025-01 --to 2025-06 --review --downstream --id ${run}`);
  await totals('While the run waits');

  await backfill(`approve ${run}`);
  await totals('After one commit');
});

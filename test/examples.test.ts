import { join } from 'node:path';
import { launch, ROOT } from './support/cli';
import { useDatabase } from './support/database';

const t = useDatabase();

function demo(name) {
  const env = {
    ...process.env,
    EXAMPLE_DATABASE_URL: t.url,
    EXAMPLE_TEMPORAL_ADDRESS: process.env.TEST_TEMPORAL_ADDRESS,
  };
  return launch(process.execPath, [join(ROOT, 'examples', name, 'demo.mjs')], { cwd: ROOT, env }).done;
}

test('flights: 90 days of real flights load, and a rerun changes nothing', async () => {
  const { status, stdout } = await demo('flights');
  expect([status, stdout.match(/90 unchanged/g)?.length]).toEqual([0, 2]);
  expect(await t.dump('(select count(distinct tableoid), count(*), sum(delay) from flights)')).toEqual([
    '(90,20000,154078)',
  ]);
  expect(await t.dump('(select count(*), sum(flights), sum(total_delay) from daily_delays)')).toEqual([
    '(90,20000,154078)',
  ]);
});

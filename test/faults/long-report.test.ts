import { copyDaily, JAN_1, useBackfill } from '../support/backfill';
import { until } from '../support/database';

const t = useBackfill();
const total = 'select count(*)::int as rows, sum(v)::int as v from dst';

/** Opens a report on a loaded window whose source has changed, and a reader that fails if it waits a second. */
async function openReport() {
  await t.sql(`create table src as select date '2025-01-01' as day, id, 0 as v from generate_series(1, 6000) id;
    create table dst (like src, primary key (day, id), check (id > 0)) partition by range (day); create index on dst (v)`);
  await t.load(copyDaily(), JAN_1);
  await t.sql('update src set v = 1');
  const [report, reader] = [await t.connect(), await t.connect()];
  await report.query(`begin; ${total}`);
  await reader.query(`set lock_timeout = '1s'`);
  return { report, read: async () => (await reader.query(total)).rows };
}

const swapIsWaiting = () =>
  t.value(`select exists (select from pg_locks where relation = 'dst'::regclass and not granted)`);

test('a forced swap outwaits a report of a minute, and stalls no other reader meanwhile', async () => {
  const { report, read } = await openReport();
  const loading = t.load(copyDaily({ strategy: 'swap' }), JAN_1);
  await until(swapIsWaiting);
  let reporting = true;
  const minute = report.query('select pg_sleep(60)').finally(() => (reporting = false));
  while (reporting) {
    await until(swapIsWaiting);
    expect(await read()).toEqual([{ rows: 6000, v: 0 }]);
  }
  await minute;
  await report.query('commit');
  expect((await loading).strategies).toMatchObject([{ strategy: 'swap' }]);
  expect(await read()).toEqual([{ rows: 6000, v: 6000 }]);
});

test('auto rewrites instead, while the report is still open', async () => {
  const { read } = await openReport();
  const loading = t.load(copyDaily(), JAN_1);
  for (let waits = 0; waits < 2; waits++) {
    await until(swapIsWaiting);
    expect(await read()).toMatchObject([{ rows: 6000 }]);
  }
  expect((await loading).strategies).toMatchObject([{ strategy: 'rewrite' }]);
  expect(await read()).toEqual([{ rows: 6000, v: 6000 }]);
});

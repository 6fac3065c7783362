import { copyDaily, useBackfill } from '../support/backfill';

const t = useBackfill({ inProcess: true });
// A zone in which it is now around noon, so that no midnight passes during a test.
const hoursEast = 12 - new Date().getUTCHours();
const timeZone = `Etc/GMT${hoursEast > 0 ? '-' : '+'}${Math.abs(hoursEast)}`;
const day = (back) =>
  new Date(Date.now() + hoursEast * 3_600_000 - back * 86_400_000).toISOString().slice(0, 10);
const daily = (window = {}, rest = {}) =>
  copyDaily({}, { window: { column: 'day', every: 'day', timeZone, start: day(5), ...window }, ...rest });
const planned = async (pipeline, input = {}) =>
  (await t.load(pipeline, { ...input, dryRun: true })).plan.windows;

beforeEach(() =>
  t.sql(
    `create table src as select date '${day(0)}' - i as day, i as id from generate_series(0, 5) i; create table dst (like src)`,
  ),
);

test('today is partial, and is the only window that the next catch-up loads', async () => {
  expect((await t.load(daily())).windows).toMatchObject({ total: 6, written: 6 });
  expect(await planned(daily(), { only: ['partial'] })).toEqual([day(0)]);
  await t.sql(`insert into src values ('${day(0)}', 99)`);
  expect((await t.load(daily())).windows).toMatchObject({ total: 1, written: 1 });
  expect(await t.dump('dst')).toEqual(await t.dump('src'));
});

test('lookback loads the last finished windows again', async () => {
  await t.load(daily());
  expect(await planned(daily({ lookback: 2 }))).toEqual([day(2), day(1), day(0)]);
});

test('a window stays partial until its delay is over', async () => {
  await t.load(daily({ delay: '1 day' }));
  expect(await planned(daily({ delay: '1 day' }))).toEqual([day(1), day(0)]);
});

test('a catch-up takes the missing and the failed windows, and --only chooses among them', async () => {
  t.onTemporal();
  await t.load(daily(), { from: day(5), to: day(3) });
  await t.run(daily({}, { checks: { minRows: 9 } }), { from: day(4), to: day(4) });
  expect(await planned(daily())).toEqual([day(4), day(2), day(1), day(0)]);
  expect(await planned(daily(), { only: 'failed' })).toEqual([day(4)]);
  expect(await planned(daily(), { only: 'missing', to: day(1), newestFirst: true })).toEqual([
    day(1),
    day(2),
  ]);
  await t.load(daily());
  expect(await planned(daily(), { only: 'missing,failed' })).toEqual([]);
});

test('after a change of logic, history is stale and is recomputed only on request', async () => {
  await t.load(daily());
  expect(await planned(daily({}, { version: 2 }))).toEqual([day(0)]);
  expect((await t.load(daily({}, { version: 2 }), { only: ['stale'] })).windows.total).toBe(6);
  expect(await planned(daily({}, { version: 2 }), { only: ['stale'] })).toEqual([]);
});

test('a table that was dropped and made again starts afresh', async () => {
  await t.load(daily());
  await t.sql('drop table dst; create table dst (like src)');
  expect((await t.load(daily())).windows.written).toBe(6);
});

test('the top id range is partial, and a catch-up goes on from it', async () => {
  const byId = copyDaily(
    {},
    {
      window: { column: 'id', size: 2, end: { sql: 'select max(id) from src' } },
      source: { sql: 'select * from src where id >= :start and id < :end' },
    },
  );
  expect((await t.load(byId)).windows.total).toBe(3);
  await t.sql(`insert into src values (null, 6), (null, 9)`);
  expect(await planned(byId)).toEqual(['4', '6', '8']);
  await t.load(byId);
  expect(await t.dump('dst')).toEqual(await t.dump('src'));
});

test('key windows are all computed again, or those that are named', async () => {
  const byKey = copyDaily(
    {},
    { window: { column: 'id', keys: [1, 2, 3] }, source: { sql: 'select * from src where id = :key' } },
  );
  await t.load(byKey);
  expect(await planned(byKey)).toEqual(['1', '2', '3']);
  expect(await planned(byKey, { keys: '3,01' })).toEqual(['3', '1']);
});

import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { JAN_1, JAN_1_TO_3, useBackfill } from '../../support/backfill';
import { until } from '../../support/database';
import { refused, useLanding } from './landing';

const t = useBackfill();
const landing = useLanding(t);

const csv = (...rows) => `day,amount\n${rows.join('\n')}\n`;
const DAILY = '{yyyy}-{MM}-{dd}*.csv';
const pipeline = (files, source = {}, rest = {}) => ({
  name: 'files',
  window: { column: 'day', every: 'day' },
  source: { files: join(landing.folder, files), ...source },
  target: { table: 'dst' },
  ...rest,
});
const stages = async () =>
  (
    await t.sql(
      `select oid::regclass::text as name from pg_class where relname like 'stage\\_%' and relkind = 'r'`,
    )
  ).map(({ name }) => name);

/** A pipeline whose windows wait in their checks until the test lets go. */
async function held(files) {
  const holder = await t.connect();
  await holder.query('select pg_advisory_lock(1)');
  const checks = { sql: { held: `select from pg_advisory_xact_lock_shared(1) l where l::text = 'x'` } };
  const run = await t.start(pipeline(files, {}, { checks }), { ...JAN_1_TO_3, concurrency: 1 });
  await until(() =>
    t.value(`select count(*) > 0 from pg_locks where objid = 1 and not granted and locktype = 'advisory'`),
  );
  return async () => (await holder.query('select pg_advisory_unlock(1)'), run.result());
}

beforeEach(() => t.sql('create table dst (day date, amount int)'));

test('a re-sent or added file makes its window stale; a copy or an archived one does not', async () => {
  const days = [1, 2, 3, 4].map((day) => `2025-01-0${day}`);
  landing.put(Object.fromEntries(days.map((day) => [`${day}.csv`, csv(`${day},1`)])));
  const range = { from: days[0], to: days[3] };
  await t.load(pipeline(DAILY), range);
  landing.put({
    '2025-01-01.csv': csv('2025-01-01,2'),
    '2025-01-02-late.csv': csv('2025-01-02,3'),
    '2025-01-03.csv': csv('2025-01-03,1'),
  });
  rmSync(join(landing.folder, '2025-01-04.csv'));
  const stale = { ...range, only: ['stale'] };
  expect((await t.load(pipeline(DAILY), stale)).windows).toMatchObject({ total: 2, written: 2 });
  expect(await t.dump('dst')).toEqual([
    '(2025-01-01,2)',
    '(2025-01-02,1)',
    '(2025-01-02,3)',
    '(2025-01-03,1)',
    '(2025-01-04,1)',
  ]);
  expect((await t.load(pipeline(DAILY), stale)).windows.total).toBe(0);
});

test('archiving some hours of a day does not cost their rows at the next catch-up', async () => {
  landing.put({ '01-00.csv': csv('2025-01-01,1'), '01-01.csv': csv('2025-01-01,2') });
  await t.load(pipeline('{dd}-{HH}.csv'), JAN_1);
  rmSync(join(landing.folder, '01-00.csv'));
  expect((await t.load(pipeline('{dd}-{HH}.csv'), { ...JAN_1, only: ['stale'] })).windows.total).toBe(0);
});

test('flights-3m.parquet of vega-datasets, which uses zstd, is read whole', async () => {
  await t.sql('drop table dst; create table dst (date timestamp, delay int)');
  const source = { files: 'node_modules/vega-datasets/data/flights-3m.parquet', columns: { delay: 'delay' } };
  await t.load({ name: 'flights', source, target: { table: 'dst', undoFor: false } });
  expect(await t.dump('(select count(*), sum(delay), count(distinct date::date) from dst)')).toEqual([
    '(3000000,20003603,182)',
  ]);
});

test('a bad row or a missing file fails its window, and the old rows stay', async () => {
  await t.sql(`insert into dst values ('2025-01-01', 9), ('2025-01-02', 9)`);
  landing.put({
    '2025-01-01.csv': csv('2025-01-01,1', '2025-01-01,abc'),
    '2025-01-03.csv': csv('2025-01-03,1'),
  });
  const { failures } = await t.run(
    { ...pipeline(DAILY), target: { table: 'dst', onEmpty: 'clear' } },
    JAN_1_TO_3,
  );
  expect(failures.toSorted((a, b) => a.window.localeCompare(b.window))).toMatchObject([
    { code: 'bad_row', message: expect.stringContaining('2025-01-01.csv, line 3, column "amount"') },
    { code: 'source_missing' },
  ]);
  expect(await t.dump('dst')).toEqual(['(2025-01-01,9)', '(2025-01-02,9)', '(2025-01-03,1)']);
});

test('a late file is waited for on a timer, while other windows load', async () => {
  landing.put({ '2025-01-02.csv': csv('2025-01-02,1') });
  const run = await t.start(pipeline(DAILY, { waitFor: '1 minute' }), {
    from: '2025-01-01',
    to: '2025-01-02',
    concurrency: 1,
  });
  await until(() => t.value('select count(*) = 1 from dst'));
  landing.put({ '2025-01-01.csv': csv('2025-01-01,1') });
  expect((await run.result()).windows.written).toBe(2);
});

test('a file that grows while it is read is not loaded, and may be tried again', async () => {
  landing.put({ 'a.csv': csv('2025-01-01,1') });
  const grow = () => appendFileSync(join(landing.folder, 'a.csv'), '2025-01-01,1\n');
  grow();
  const writer = setInterval(grow, 50);
  const error = await landing.stage({ files: 'a.csv' }).catch((thrown) => thrown);
  clearInterval(writer);
  expect([error.message, error.retryable]).toEqual([
    expect.stringContaining('changed while it was read'),
    true,
  ]);
});

test('one file is cut into windows, and its table is gone when the run ends', async () => {
  await t.sql(`alter table dst add note text default 'kept'`);
  landing.put({ 'all.csv': csv('2024-12-31,0', '2025-01-01,1', '2025-01-09,2', '2025-01-09,3') });
  expect((await t.load(pipeline('all.csv'), { from: '2025-01', to: '2025-01' })).rows).toBe(3);
  expect(await t.dump('dst')).toEqual(['(2025-01-01,1,kept)', '(2025-01-09,2,kept)', '(2025-01-09,3,kept)']);
  expect(await stages()).toEqual([]);
});

test('a few windows each get their own rows of one file, which a key may still thin out', async () => {
  landing.put({ 'all.csv': csv('2025-01-03,3', '2024-12-31,0', '2025-01-01,1', '2025-01-03,3') });
  await t.load(pipeline('all.csv'), JAN_1_TO_3);
  expect(await t.dump('dst')).toEqual(['(2025-01-01,1)', '(2025-01-03,3)', '(2025-01-03,3)']);
  await t.load(pipeline('all.csv', {}, { target: { table: 'dst', key: '*' } }), JAN_1_TO_3);
  expect(await t.dump('dst')).toEqual(['(2025-01-01,1)', '(2025-01-03,3)']);
  expect(await stages()).toEqual([]);
});

test('a row without a window does not vanish from a file that is cut into windows', async () => {
  landing.put({ 'all.csv': csv('2025-01-01,1', ',2') });
  for (const range of [JAN_1, JAN_1_TO_3])
    expect((await t.run(pipeline('all.csv'), range)).failures[0]).toMatchObject({ code: 'outside_window' });
  const { warnings } = await t.load(pipeline('all.csv', { outsideWindow: 'drop' }), JAN_1_TO_3);
  expect(warnings).toEqual([expect.stringContaining('dropped 1 row with no value in "day"')]);
  await refused(
    landing.read('b.csv', 'amount\n1\n', {}, { window: { column: 'day', every: 'day' }, at: '2025' }),
    'schema_mismatch',
    /"day"/,
  );
});

describe('the rows that a run has read once', () => {
  const ALL = csv('2025-01-01,1', '2025-01-02,1', '2025-01-03,1');
  const total = () => t.value('select sum(amount)::int from dst');
  beforeEach(() => landing.put({ 'all.csv': ALL }));

  test('serve its later windows', async () => {
    const finish = await held('all.csv');
    await t.sql(`update ${(await stages()).sort()[1]} set amount = 10`);
    await finish();
    expect(await total()).toBe(12);
  });

  test('are read again after a crash has emptied their tables', async () => {
    const finish = await held('all.csv');
    for (const table of await stages()) await t.sql(`delete from ${table}`);
    await finish();
    expect(await total()).toBe(3);
  });

  test('are not used once the file has been sent again', async () => {
    const finish = await held('all.csv');
    landing.put({ 'all.csv': ALL.replaceAll(',1', ',5') });
    await finish();
    expect(await total()).toBe(11);
  });
});

test('a bad file fails all its windows, from one read', async () => {
  await t.sql(`create sequence reads; create domain counted as int check (nextval('reads') > 0);
    alter table dst add marks counted[]`);
  landing.put({ 'all.csv': 'day,marks,amount\n2025-01-01,{1},3000000000\n' });
  const { windows, failures } = await t.run(pipeline('all.csv'), { from: '2025-01-01', to: '2025-01-10' });
  expect([windows.failed, failures[9].message]).toEqual([
    10,
    expect.stringContaining('all.csv, line 2, column "amount"'),
  ]);
  // The value is tried once by the read, and once by the search for the other bad rows.
  expect(await t.value('select last_value::int from reads')).toBe(2);
});

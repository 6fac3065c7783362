import { copyDaily, JAN_1, JAN_1_TO_3, useBackfill } from '../support/backfill';
import { until } from '../support/database';

const t = useBackfill({ inProcess: true });
const on = (day) => ({ from: `2025-01-0${day}`, to: `2025-01-0${day}` });
const put = (...rows) =>
  t.sql(
    `truncate src; insert into src values ${rows.map(([day, ...rest]) => `('2025-01-0${day}', ${rest.map(String)})`)}`,
  );
const upsert = (target = {}, rest = {}) => copyDaily({ mode: 'upsert', key: ['id'], ...target }, rest);
const withoutColumn = { window: { every: 'day' } };

beforeEach(() => t.sql('create table src (day date, id int, v int); create table dst (like src)'));

test('a NULL in a key fails the window, and the table is untouched', async () => {
  await put([1, 1, null], [1, 2, 2]);
  expect((await t.run(upsert({ key: ['id', 'v'] }), JAN_1)).failures).toMatchObject([{ code: 'null_key' }]);
  expect(await t.dump('dst')).toEqual([]);
});

describe.each(['overwrite', 'upsert', 'append'])('in %s', (mode) => {
  test.each([[['id']], ['*']])(
    'two identical rows under the key %j are one row and one repeat',
    async (key) => {
      await put([1, 7, null], [1, 7, null], [1, 8, 1]);
      expect(await t.load(copyDaily({ mode, key }), JAN_1)).toMatchObject({ rows: 2, repeats: 1 });
      expect((await t.load(copyDaily({ mode, key }), JAN_1)).windows.unchanged).toBe(1);
      expect(await t.dump('dst')).toEqual(['(2025-01-01,7,)', '(2025-01-01,8,1)']);
    },
  );

  test('two different rows with one key fail, or give the same winner in any order under latestBy', async () => {
    const rows = [
      [1, 7, 1],
      [1, 7, null],
      [1, 7, 2],
    ];
    await put(...rows);
    expect((await t.run(copyDaily({ mode, key: ['id'] }), JAN_1)).failures).toMatchObject([
      { code: 'duplicate_key' },
    ]);
    for (const latestBy of ['v', 'day']) {
      for (const order of [rows, rows.toReversed()]) {
        await put(...order);
        await t.sql('truncate dst');
        await t.load(copyDaily({ mode, key: ['id'], latestBy }), JAN_1);
        expect(await t.dump('dst')).toEqual(['(2025-01-01,7,2)']);
      }
    }
  });
});

describe.each([
  ['with a window column', {}],
  ['without one', withoutColumn],
])('an upsert %s', (_name, rest) => {
  test.each([[[1, 3]], [[3, 1]], [[3, 1, 3, 1]]])(
    'keeps the row of the later window, in the order %j',
    async (days) => {
      await put([1, 7, 9], [3, 7, 3]);
      for (const day of days) await t.load(upsert({}, rest), on(day));
      expect(await t.dump('dst')).toEqual(['(2025-01-03,7,3)']);
    },
  );

  test('doubles no key when windows with the same keys in opposite orders run at once, with no unique index', async () => {
    t.onTemporal();
    await t.sql(
      `insert into src select date '2025-01-01' + d, case when d % 2 = 0 then i else 3001 - i end, d from generate_series(0, 7) d, generate_series(1, 3000) i`,
    );
    const input = { from: '2025-01-01', to: '2025-01-08', concurrency: 8 };
    await Promise.all([
      t.load(upsert({}, rest), input),
      t.load(upsert({}, rest), { ...input, newestFirst: true }),
    ]);
    expect(await t.dump('(select count(*), count(distinct id), min(v) from dst)')).toEqual(['(3000,3000,7)']);
  });
});

test('latestBy holds across windows and runs, and new logic still corrects a row', async () => {
  await put([1, 7, 9], [3, 7, 3]);
  for (const day of [1, 3]) await t.load(upsert({ latestBy: 'v' }), on(day));
  expect(await t.dump('dst')).toEqual(['(2025-01-01,7,9)']);
  await t.sql('alter table dst add note text');
  for (const note of ['z', 'a']) {
    await t.load(
      upsert(
        { latestBy: 'v' },
        { source: { sql: `select *, '${note}' as note from src where day = :start` } },
      ),
      JAN_1_TO_3,
    );
    expect(await t.dump('dst')).toEqual([`(2025-01-01,7,9,${note})`]);
  }
});

test('an upsert leaves equal rows alone, and only written rows get the load id', async () => {
  await t.sql('alter table dst add load_id text');
  const pipeline = upsert({ loadIdColumn: 'load_id' });
  await put([1, 1, 1], [1, 2, 1]);
  const first = await t.load(pipeline, JAN_1);
  expect((await t.load(pipeline, JAN_1)).windows.unchanged).toBe(1);
  await put([1, 1, 1], [1, 2, 2]);
  const third = await t.load(pipeline, JAN_1);
  expect(await t.dump('(select id, load_id from dst)')).toEqual([
    `(1,${first.loadId})`,
    `(2,${third.loadId})`,
  ]);
});

test('with a key, a rewrite updates a row in place', async () => {
  await t.sql(`create table log (op text); create function log() returns trigger language plpgsql as 'begin insert into log values (tg_op); return null; end';
    create trigger log after insert or update or delete on dst for each row execute function log()`);
  for (const v of [1, 2]) {
    await put([1, 1, v], [1, 2, 0]);
    await t.load(copyDaily({ key: ['id'] }), JAN_1);
  }
  expect(await t.dump('log')).toEqual(['(INSERT)', '(INSERT)', '(UPDATE)']);
});

describe('a row with a table-wide primary key that moves to another day', () => {
  beforeEach(async () => {
    await t.sql('alter table dst add primary key (id)');
    await put([1, 1, 0], [2, 2, 0], [2, 20, 0], [3, 3, 0], [3, 30, 0]);
    await t.load(copyDaily(), JAN_1_TO_3);
    await put([1, 1, 0], [1, 2, 0], [2, 20, 0], [2, 3, 0], [3, 30, 0]);
  });

  test('is retried at the end of the run, along a chain of moves too', async () => {
    t.onTemporal();
    expect((await t.load(copyDaily(), { ...JAN_1_TO_3, concurrency: 1 })).windows.written).toBe(3);
    expect(await t.dump('dst')).toEqual(await t.dump('src'));
  });

  test('fails with the other window and a remedy if it still clashes', async () => {
    t.onTemporal();
    expect((await t.run(copyDaily(), JAN_1)).failures).toMatchObject([
      { code: 'duplicate_key', message: expect.stringMatching(/2025-01-02.*upsert/) },
    ]);
  });
});

describe('append', () => {
  test.each([[undefined], [['id']]])(
    'holds every row once when windows commit out of order and a row is late (key %j)',
    async (key) => {
      const day = (back) => new Date(Date.now() - back * 86_400_000).toISOString().slice(0, 10);
      const pipeline = copyDaily(
        { mode: 'append', key },
        { window: { column: 'day', every: 'day', start: day(3), lookback: 3 } },
      );
      await t.sql(`insert into src values ('${day(3)}', 1, 0), ('${day(2)}', 2, 0), ('${day(1)}', 3, 0)`);
      for (const back of [3, 1, 2]) await t.load(pipeline, { from: day(back), to: day(back) });
      await t.sql(`insert into src values ('${day(2)}', 4, 0)`);
      expect((await t.load(pipeline)).windows.written).toBe(1);
      expect(await t.dump('dst')).toEqual(await t.dump('src'));
    },
  );

  test('changes and removes nothing, and says when the source differs', async () => {
    await put([1, 1, 1], [1, 2, 1]);
    await t.load(copyDaily({ mode: 'append', key: ['id'] }), JAN_1);
    await put([1, 1, 5]);
    expect((await t.load(copyDaily({ mode: 'append', key: ['id'] }), JAN_1)).warnings).toEqual([
      expect.stringContaining('differ'),
    ]);
    expect(await t.dump('dst')).toEqual(['(2025-01-01,1,1)', '(2025-01-01,2,1)']);
  });

  test('does not settle a conflict between two windows by arrival', async () => {
    t.onTemporal();
    await put([1, 7, 1], [2, 7, 2]);
    expect((await t.run(copyDaily({ mode: 'append', key: ['id'] }), JAN_1_TO_3)).failures).toMatchObject([
      { code: 'duplicate_key' },
    ]);
    expect(await t.dump('dst')).toHaveLength(1);
  });
});

test('an update from the same live table loses no change of the application, and reflects it', async () => {
  await t.sql(
    'insert into dst (id, v) select i, i from generate_series(1, 5) i; alter table dst add twice int',
  );
  const app = await t.connect();
  await app.query('select pg_advisory_lock(1)');
  const loading = t.load({
    name: 'fill',
    window: { column: 'id', size: 100, end: { sql: 'select max(id) from dst' } },
    source: {
      sql: 'select id, v, v * 2 as twice from dst, pg_advisory_xact_lock_shared(1) where id >= :start and id < :end',
    },
    target: { table: 'dst', mode: 'update', key: ['id'] },
  });
  await until(() =>
    t.value(
      `select exists (select from pg_stat_activity where datname = current_database() and wait_event = 'advisory')`,
    ),
  );
  await app.query('update dst set v = 100 where id = 3; delete from dst where id = 5');
  await app.query('select pg_advisory_unlock(1)');
  await loading;
  expect(await t.dump('(select id, v, twice from dst)')).toEqual([
    '(1,1,2)',
    '(2,2,4)',
    '(3,100,200)',
    '(4,4,8)',
  ]);
});

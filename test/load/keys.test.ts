import { copying, daily, days, useDirectRuns } from '../support/direct';

const t = useDirectRuns();

beforeEach(() =>
  t.sql(`drop schema if exists aside cascade; create extension if not exists citext;
    create collation folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`),
);

describe.each([
  ['citext', 'Ann', 'ann', ''],
  ['aside.citext', 'Ann', 'ann', 'create schema aside; alter extension citext set schema aside;'],
  ['text collate folded', 'Ann', 'ann', ''],
  ['numeric', '1.0', '1.00', ''],
])('a key of type %s', (type, one, other, setUp) => {
  beforeEach(() =>
    t.sql(
      `${setUp} create table src (day date, k text, v int); create table dst (day date, k ${type} primary key, v int, own text)`,
    ),
  );

  test.each([undefined, 'day'])(
    'is one key in both spellings, whichever window runs last (latestBy: %s)',
    async (latestBy) => {
      await t.sql(`insert into src values ('2025-01-01', '${one}', 1), ('2025-01-02', '${other}', 2)`);
      const pipeline = copying({ mode: 'upsert', key: ['k'], latestBy }, { window: { every: 'day' } });
      await t.load(pipeline, days(1, 2));
      expect((await t.load(pipeline, days(1, 2))).windows.unchanged).toBe(2);
      expect(await t.dump('(select v from dst)')).toEqual(['(2)']);
    },
  );

  test('pairs a row with its other spelling in an overwrite and in its undo', async () => {
    await t.sql(
      `insert into dst values ('2025-01-01', '${one}', 1, 'kept'); insert into src values ('2025-01-01', '${other}', 1)`,
    );
    const { runId } = await t.load(copying());
    expect(await t.dump('(select k, own from dst)')).toEqual([`(${other},kept)`]);
    await t.undoAll(runId);
    expect(await t.dump('(select k, own from dst)')).toEqual([`(${one},kept)`]);
  });

  test('cannot be two windows that overwrite', async () => {
    const pipeline = daily('select :key as k', { window: { column: 'k', keys: [one, other] } });
    await expect(t.run(pipeline, {})).rejects.toMatchObject({
      code: 'bad_config',
      message: expect.stringMatching(/are one value/),
    });
  });
});

test('a key finds the partition of its other spelling', async () => {
  await t.sql(
    `create table dst (k citext) partition by list (k); create table acme partition of dst for values in ('Acme')`,
  );
  await t.load(daily('select :key as k', { window: { column: 'k', keys: ['acme', 'new'] } }), {});
  expect([await t.dump('acme'), await t.dump('dst')]).toEqual([['(acme)'], ['(acme)', '(new)']]);
});

test.each([
  ['a primary key', ', primary key (day, id)', ['(1,1,kept)', '(2,3,kept)']],
  ['no key', '', ['(1,1,kept)', '(2,3,)']],
])(
  'a swap keeps the columns that the source lacks as a rewrite does, with %s',
  async (_key, constraint, rows) => {
    await t.sql(`create table src as select date '2025-01-01' as day, n as id, n as v from generate_series(1, 2) n;
    create table dst (like src, own text ${constraint}) partition by range (day)`);
    await t.load(copying({ strategy: 'swap' }));
    await t.sql(`update dst set own = 'kept'; update src set v = 3 where id = 2`);
    expect((await t.load(copying({ strategy: 'swap' }))).strategies).toMatchObject([{ strategy: 'swap' }]);
    expect(await t.dump('(select id, v, own from dst)')).toEqual(rows);
  },
);

test('a key that is too long for the ledger fails only its own window', async () => {
  await t.sql('create table dst (k text)');
  const long = await t.value(`select string_agg(md5(n::text), '') from generate_series(1, 100) n`);
  const { summary, failures } = await t.run(
    daily('select :key as k', { window: { column: 'k', keys: [long, 'short'] } }),
    {},
  );
  expect([summary.windows.written, failures]).toMatchObject([
    1,
    [{ message: expect.stringMatching(/too long/) }],
  ]);
  expect(await t.dump('dst')).toEqual(['(short)']);
});

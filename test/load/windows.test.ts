import { copyDaily, JAN_1, JAN_1_TO_3, useBackfill } from '../support/backfill';

const t = useBackfill({ inProcess: true });

const byTime = (window, sql = 'select * from src where at >= :start and at < :end') => ({
  name: 'events',
  window: { column: 'at', ...window },
  source: { sql },
  target: { table: 'dst' },
});
const labels = async ({ loadId }) =>
  (
    await t.sql(
      'select label from _backfill.receipts join _backfill.runs using (run) where load_id = $1 order by ordinal',
      [loadId],
    )
  ).map(({ label }) => label);

test('days in New York around the spring change are contiguous, and last 24, 23 and 24 hours', async () => {
  await t.sql('create table dst (at timestamptz, until timestamptz)');
  await t.load(byTime({ every: 'day', timeZone: 'America/New_York' }, 'select :start as at, :end as until'), {
    from: '2024-03-09',
    to: '2024-03-11',
  });
  expect(
    await t.sql(
      'select extract(epoch from until - at)::int / 3600 as hours, until = lead(at) over (order by at) as joins from dst order by at',
    ),
  ).toEqual([
    { hours: 24, joins: true },
    { hours: 23, joins: true },
    { hours: 24, joins: null },
  ]);
});

describe('hours in Los Angeles', () => {
  const hourly = { every: 'hour', timeZone: 'America/Los_Angeles' };
  const minutes = (day, hours) =>
    `select timestamptz '${day} 00:00 America/Los_Angeles' + i * interval '10 minutes' as at, i from generate_series(0, ${hours * 6 - 1}) i`;

  test('are 25 windows with 25 labels on the autumn day, on a timestamptz column', async () => {
    await t.sql(`create table src as ${minutes('2023-11-05', 25)}; create table dst (like src)`);
    const summary = await t.load(byTime(hourly), { from: '2023-11-05', to: '2023-11-05' });
    expect(new Set(await labels(summary)).size).toBe(25);
    expect((await labels(summary)).slice(1, 3)).toEqual(['2023-11-05T01:00-07:00', '2023-11-05T01:00-08:00']);
    expect(await t.dump('dst')).toEqual(await t.dump('src'));
  });

  test.each([
    ['2023-11-05', 25, 'timestamp'],
    ['2023-11-05', 25, 'timestamptz'],
    ['2023-03-12', 23, 'timestamp'],
    ['2023-03-12', 23, 'timestamptz'],
  ])(
    'put each row of %s (%i hours) in one window of a timestamp column, from a %s source',
    async (day, hours, type) => {
      await t.sql(`begin; set local timezone = 'America/Los_Angeles';
      create table src as select at::${type}, i from (${minutes(day, hours)}) m; create table dst (at timestamp, i int); commit`);
      const summary = await t.load(byTime(hourly), { from: day, to: day });
      expect(summary.windows.total).toBe(24);
      expect(await t.sql('select count(*)::int as rows, count(distinct i)::int as ids from dst')).toEqual([
        { rows: hours * 6, ids: hours * 6 },
      ]);
    },
  );
});

test('from equal to to is one window, with its first and last microsecond and not the next midnight', async () => {
  await t.sql(`create table src (at timestamptz); create table dst (like src);
    insert into src values ('2025-01-01 00:00Z'), ('2025-01-01 23:59:59.999999Z'), ('2025-01-02 00:00Z')`);
  expect((await t.load(byTime({ every: 'day' }), JAN_1)).windows).toMatchObject({ total: 1, written: 1 });
  expect(await t.dump('dst')).toEqual(['("2025-01-01 00:00:00+00")', '("2025-01-01 23:59:59.999999+00")']);
});

describe.each([
  ['plain', ''],
  ['partitioned', 'partitioned'],
])('on a %s table', (_name, partitioned) => {
  const create = (partitionBy) =>
    t.sql(`create table src as select i as id, (array['acme', 'globex'])[i % 2 + 1] as tenant, date '2025-01-01' + i % 3 as day from generate_series(1, 250) i;
      create table dst (like src) ${partitioned && `partition by ${partitionBy}`}`);
  const loadTwice = async (window, where, input, total, partitions) => {
    const pipeline = copyDaily({}, { window, source: { sql: `select * from src where ${where}` } });
    const first = await t.load(pipeline, input);
    expect(first.windows).toMatchObject({ total, written: total });
    expect((await t.load(pipeline, input)).windows).toMatchObject({ total, unchanged: total });
    expect(await t.dump('dst')).toEqual(await t.dump('src'));
    expect(await t.value('select count(distinct tableoid)::int from dst')).toBe(partitioned ? partitions : 1);
    return labels(first);
  };

  test('id ranges are labelled by their first id', async () => {
    await create('range (id)');
    const window = { column: 'id', size: 100, end: { sql: 'select max(id) from src' } };
    expect(await loadTwice(window, 'id >= :start and id < :end', { from: 0 }, 3, 3)).toEqual([
      '0',
      '100',
      '200',
    ]);
  });

  test('key windows take their keys from a query', async () => {
    await create('list (tenant)');
    const window = { column: 'tenant', keys: { sql: 'select distinct tenant from src' } };
    expect(await loadTwice(window, 'tenant = :key', {}, 2, 2)).toEqual(['acme', 'globex']);
  });

  test.each([
    ['list (tenant)', 2],
    ['range (day)', 3],
    ['list (day)', 3],
  ])('each key has its own days, also by %s', async (partitionBy, partitions) => {
    await create(partitionBy);
    const window = { column: 'day', every: 'day', by: { column: 'tenant', keys: ['acme', 'globex'] } };
    const found = await loadTwice(
      window,
      'tenant = :key and day >= :start and day < :end',
      JAN_1_TO_3,
      6,
      partitions,
    );
    expect(found.slice(0, 2)).toEqual(['acme/2025-01-01', 'globex/2025-01-01']);
  });

  test('no window means the whole table', async () => {
    await create('list (tenant)');
    expect(await loadTwice(undefined, 'true', {}, 1, 2)).toEqual(['all']);
  });
});

test('two pipelines share a table by key, and neither may load the key of the other', async () => {
  t.onTemporal();
  await t.sql(`create table dst (day date, origin text)`);
  const part = (key) => ({
    ...copyDaily({}, { name: key, source: { sql: 'select :start as day, :key as origin' } }),
    window: { column: 'day', every: 'day', by: { column: 'origin', keys: [key] } },
  });
  const both = [part('web'), part('shop')];
  await Promise.all([t.load(both, JAN_1), t.load(both, { ...JAN_1, pipeline: 'shop' })]);
  expect(await t.dump('dst')).toEqual(['(2025-01-01,shop)', '(2025-01-01,web)']);
  expect((await t.run(both, { ...JAN_1, keys: ['shop'] })).failures[0]).toMatchObject({ code: 'bad_input' });
});

test('new partitions follow the size of those that exist', async () => {
  t.onTemporal();
  await t.sql(`create table src as select date '2025-01-30' + i as day from generate_series(0, 4) i;
    create table dst (like src) partition by range (day);
    create table dst_january partition of dst for values from ('2025-01-01') to ('2025-02-01')`);
  await t.load(copyDaily(), { from: '2025-01-30', to: '2025-02-03' });
  expect(await t.dump('(select tableoid::regclass, count(*) from dst group by 1)')).toEqual([
    '(dst_2025_02,3)',
    '(dst_january,2)',
  ]);
});

test('a table split by key and then by day gets both levels, and its leaves are swapped', async () => {
  t.onTemporal();
  await t.sql(`create table src as select tenant, date '2025-01-01' + i as day, 1 as v from unnest(array['a', 'b']) tenant, generate_series(0, 2) i;
    create table dst (like src) partition by list (tenant);
    create table dst_a partition of dst for values in ('a') partition by range (day)`);
  const pipeline = copyDaily(
    { strategy: 'swap' },
    {
      window: { column: 'day', every: 'day', by: { column: 'tenant', keys: ['a', 'b'] } },
      source: { sql: 'select * from src where tenant = :key and day = :start' },
    },
  );
  await t.load(pipeline, JAN_1_TO_3);
  await t.sql('update src set v = 2');
  expect((await t.load(pipeline, JAN_1_TO_3)).strategies).toMatchObject([{ strategy: 'swap', windows: 6 }]);
  expect(await t.dump('dst')).toEqual(await t.dump('src'));
});

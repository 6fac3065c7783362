import { startScratchPostgres } from '../support/scratch-postgres.cjs';
import { copyDaily, JAN_1, JAN_1_TO_3, useInProcess } from '../support/backfill';
import { query, until, withDatabase } from '../support/database';

const t = useInProcess();

const SOURCE = `create table src as select date '2025-01-01' + i % 3 as day, i as id, i * 10 as v from generate_series(1, 9) i`;
const PARTITIONED = `${SOURCE}; create table dst (like src) partition by range (day)`;

describe.each(['rewrite', 'swap'])('overwrite by %s', (strategy) => {
  const pipeline = copyDaily({ strategy });
  beforeEach(() => t.sql(PARTITIONED));

  test('an unchanged window writes nothing to the table', async () => {
    expect((await t.load(pipeline, JAN_1_TO_3)).strategies).toMatchObject([{ strategy, windows: 3 }]);
    const physical = '(select tableoid, ctid, xmin, xmax from dst)';
    const before = await t.dump(physical);
    expect(await t.load(pipeline, JAN_1_TO_3)).toMatchObject({ windows: { unchanged: 3 }, rows: 9 });
    expect(await t.dump(physical)).toEqual(before);
  });

  test('rows deleted at the source, edited by hand or doubled are put right', async () => {
    await t.load(pipeline, JAN_1_TO_3);
    await t.sql(
      'delete from src where id = 1; update dst set v = -v where id = 2; insert into dst select * from dst where id = 3',
    );
    expect((await t.load(pipeline, JAN_1_TO_3)).windows.written).toBe(3);
    expect(await t.dump('dst')).toEqual(await t.dump('src'));
  });

  test('a source that turns empty keeps the old rows, unless onEmpty says to clear them', async () => {
    await t.load(pipeline, JAN_1);
    await t.sql('truncate src');
    expect((await t.run(pipeline, JAN_1)).failures).toMatchObject([
      { code: 'empty_window', message: expect.stringContaining('3 rows') },
    ]);
    expect((await t.load(copyDaily({ strategy, onEmpty: 'keep' }), JAN_1)).windows.skipped).toBe(1);
    expect(await t.dump('dst')).toHaveLength(3);
    await t.load(copyDaily({ strategy, onEmpty: 'clear' }), JAN_1);
    expect(await t.dump('dst')).toEqual([]);
  });

  test('columns that the source does not supply take their defaults, and keep their values under a key', async () => {
    await t.sql(`drop table dst; create table dst (like src, serial_no bigint generated always as identity,
      note text default 'new', twice int generated always as (v * 2) stored) partition by range (day)`);
    const keyed = copyDaily({ strategy, key: ['id'] });
    await t.load(keyed, JAN_1_TO_3);
    await t.sql(
      `update dst set note = 'kept'; update src set v = v + 1; insert into src values ('2025-01-01', 10, 0)`,
    );
    const before = await t.dump('(select id, serial_no, note from dst)');
    await t.load(keyed, JAN_1_TO_3);
    expect(await t.dump('(select id, serial_no, note from dst where id < 10)')).toEqual(before);
    expect(await t.sql('select serial_no > 9 as later, note from dst where id = 10')).toEqual([
      { later: true, note: 'new' },
    ]);
    expect(await t.value('select bool_and(twice = v * 2) from dst')).toBe(true);
    expect((await t.load(keyed, JAN_1_TO_3)).windows.unchanged).toBe(3);
  });

  test('a role that owns the table and may create a schema needs no more', async () => {
    const role = `${t.name}_${strategy}`;
    const admin = withDatabase(t.url, role);
    await t.sql(`create role ${role} login password 'secret'`);
    await t.sql(`create database ${role}`);
    await query(
      admin,
      `grant create on database ${role} to ${role}; grant create on schema public to ${role}`,
    );
    const url = Object.assign(new URL(admin), { username: role, password: 'secret' }).href;
    await query(url, `${PARTITIONED}; create index on dst (id)`);
    await t.through(url, async () => {
      await t.load(pipeline, JAN_1_TO_3);
      await query(url, 'update src set v = 0');
      expect((await t.load(pipeline, JAN_1_TO_3)).strategies).toMatchObject([{ strategy, windows: 3 }]);
    });
    expect(await query(url, 'select count(*)::int as rows, sum(v)::int from dst')).toEqual([
      { rows: 9, sum: 0 },
    ]);
    await t.sql(`drop database ${role} with (force)`);
  });
});

test('values that a weak hash or = would take for equal count as changed', async () => {
  await t.sql(`create table src (day date, n numeric, b bigint, j json, f float8); create table dst (like src);
    insert into src values ('2025-01-01', 5.0, 1, '{"a":1}', 0), ('2025-01-01', 7, 2, null, 1)`);
  await t.load(copyDaily(), JAN_1);
  for (const edit of [
    'n = -n',
    'n = n * 1.0',
    'b = 4294967296 where b = 1',
    `j = '{"a": 1}' where j is not null`,
    `f = '-0' where f = 0`,
    'b = 4294967298 - b',
  ]) {
    await t.sql(`update src set ${edit}`);
    expect((await t.load(copyDaily(), JAN_1)).windows.written).toBe(1);
    expect(await t.dump('dst')).toEqual(await t.dump('src'));
  }
});

test('a rewrite across partitions touches only the rows that differ', async () => {
  await t.sql(PARTITIONED);
  await t.load(copyDaily(), JAN_1_TO_3);
  await t.sql('delete from src where id = 1');
  const others = await t.dump('(select xmin, * from dst where id <> 1)');
  await t.load(copyDaily({}, { window: { column: 'day', every: 'month' } }), JAN_1);
  expect(await t.dump('(select xmin, * from dst)')).toEqual(others);
});

test.each([
  ['overwrite', 'swap'],
  ['overwrite', 'rewrite'],
  ['upsert', 'auto'],
  ['update', 'auto'],
  ['append', 'auto'],
])('awkward names and keys stay text in %s (%s)', async (mode, strategy) => {
  const key = "O'Brien; drop table x \\ $1 :start";
  await t.sql(
    `create table x (); create table "My ""Table""" ("userId" text, "order" int, s text, t text) partition by list ("userId")`,
  );
  const pipeline = (target, value) => ({
    name: 'awkward',
    window: { column: 'userId', keys: [key] },
    source: {
      sql: `select :key as "userId", ${mode === 'append' ? value : 1} as "order", '${value}' as s, ':key' as t; -- done`,
    },
    target: { table: '"My ""Table"""', key: ['userId', 'order'], ...target },
  });
  await t.load(pipeline({}, 1));
  await t.load(pipeline({ mode, strategy }, 2));
  expect((await t.load(pipeline({ mode, strategy }, 2))).windows.unchanged).toBe(1);
  expect(await t.sql(`select "userId", s, t from "My ""Table""" order by s desc limit 1`)).toEqual([
    { userId: key, s: '2', t: ':key' },
  ]);
  expect(await t.dump('x')).toEqual([]);
});

describe('a child table with ON DELETE CASCADE', () => {
  beforeEach(() =>
    t.sql(`${SOURCE}; create table dst (like src, unique (id)); insert into dst table src;
    create table child (id int references dst (id) on delete cascade); insert into child values (3)`),
  );

  test('survives a change of its parent row, matched by key or by primary key', async () => {
    await t.sql('update src set v = 1');
    await t.load(copyDaily({ key: ['id'] }), JAN_1);
    await t.sql('update src set v = 2; alter table dst add primary key (id)');
    await t.load(copyDaily(), JAN_1);
    expect(await t.dump('(select id, v from child join dst using (id))')).toEqual(['(3,2)']);
  });

  test('stops the delete of its parent row', async () => {
    await t.sql('delete from src where id = 3');
    expect((await t.run(copyDaily({ key: ['id'] }), JAN_1)).failures).toMatchObject([
      { code: 'would_cascade', message: expect.stringContaining('child') },
    ]);
    expect(await t.dump('child')).toEqual(['(3)']);
  });
});

test('a subscriber gets the change of a published table', async () => {
  const publisher = await startScratchPostgres({ wal_level: 'logical' });
  const big = `create table src as select date '2025-01-01' as day, i as id, 0 as v from generate_series(1, 6000) i`;
  const dst = `create table dst (like src, primary key (day, id)) partition by range (day);
    create table dst_1 partition of dst for values from ('2025-01-01') to ('2025-01-02')`;
  try {
    await query(publisher.url, `${big}; ${dst}; create publication changes for table dst`);
    await t.sql(`${big}; ${dst}`);
    await t.sql(`create subscription changes connection '${publisher.url}' publication changes`);
    await t.through(publisher.url, async () => {
      await t.load(copyDaily(), JAN_1);
      await query(publisher.url, 'update src set v = 1');
      expect((await t.load(copyDaily(), JAN_1)).strategies).toMatchObject([
        { strategy: 'rewrite', reason: expect.stringContaining('publication') },
      ]);
      await until(async () => (await t.value('select sum(v)::int from dst')) === 6000);
      // A publication of everything takes in the ledger too, which must go on working.
      await query(publisher.url, 'update src set v = 2; create publication everything for all tables');
      await t.load(copyDaily(), JAN_1);
    });
  } finally {
    await t.sql('drop subscription if exists changes');
    await publisher.remove();
  }
});

describe("the source's columns", () => {
  const selecting = (columns, rest = {}) =>
    copyDaily({}, { source: { sql: `select ${columns} from src where day = :start` }, ...rest });
  beforeEach(async () => {
    await t.sql(`${SOURCE}; create table dst (like src)`);
    await t.load(selecting('day, id, v'), JAN_1);
  });

  test('may come in any order', async () => {
    expect((await t.load(selecting('v, day, id'), JAN_1)).windows.unchanged).toBe(1);
  });

  test.each([
    ['gain one', 'day, id, v, 1 as extra', '"extra"'],
    ['lose one', 'day, id', '"v"'],
    ['change a type', 'day, id, now() as v', '"v"'],
    ['repeat one', 'day, id, v, v', '"v"'],
  ])('may not %s', async (_what, columns, name) => {
    const { failures } = await t.run(selecting(columns), JAN_1_TO_3);
    expect(failures).toHaveLength(3);
    expect(failures[0]).toMatchObject({ code: 'schema_mismatch', message: expect.stringContaining(name) });
    expect(await t.dump('dst')).toHaveLength(3);
  });

  test('may lose one when the version is bumped', async () => {
    expect((await t.load(selecting('day, id', { version: 2 }), JAN_1_TO_3)).windows).toMatchObject({
      written: 2,
      unchanged: 1,
    });
  });
});

test('a query with no window filter fails with the count, unless such rows are to be dropped', async () => {
  await t.sql(`${SOURCE}; create table dst (like src)`);
  const { failures } = await t.run(copyDaily({}, { source: { sql: 'table src' } }), JAN_1);
  expect(failures).toMatchObject([{ code: 'outside_window', message: expect.stringContaining('6 rows') }]);
  expect(
    await t.load(copyDaily({}, { source: { sql: 'table src', outsideWindow: 'drop' } }), JAN_1),
  ).toMatchObject({ rows: 3, dropped: 6 });
});

test('a missing table and its schema are created from the query', async () => {
  await t.sql(SOURCE);
  await t.load(copyDaily({ table: '"New Schema".dst', key: ['id'], loadIdColumn: 'load_id' }), JAN_1_TO_3);
  expect(await t.dump('(select day, id, v from "New Schema".dst where load_id is not null)')).toEqual(
    await t.dump('src'),
  );
  await t.load(copyDaily({ strategy: 'swap' }), JAN_1_TO_3);
  expect(await t.value('select count(distinct tableoid)::int from dst')).toBe(3);
});

test('row-level security that would hide rows fails the window instead of doubling them', async () => {
  const role = `${t.name}_rls`;
  const admin = withDatabase(t.url, role);
  await t.sql(`create role ${role} login password 'secret'`);
  await t.sql(`create database ${role} owner ${role}`);
  const url = Object.assign(new URL(admin), { username: role, password: 'secret' }).href;
  await query(
    url,
    `${SOURCE}; create table dst as table src; alter table dst enable row level security, force row level security;
    create policy blind on dst using (false) with check (true)`,
  );
  expect((await t.through(url, () => t.run(copyDaily(), JAN_1))).failures).toMatchObject([
    { code: 'sql_error' },
  ]);
  expect(await query(admin, 'select count(*)::int from dst')).toEqual([{ count: 9 }]);
  await t.sql(`drop database ${role} with (force)`);
});

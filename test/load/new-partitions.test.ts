import { readPartitionTree } from '../../src/postgres/partition-tree';
import { requireTable } from '../../src/postgres/table';
import { daily, days, trigger, useDirectRuns } from '../support/direct';

const t = useDirectRuns();

const leftovers = () =>
  t.dump(
    `(select relname from pg_class where relnamespace = '_backfill'::regnamespace and relname ~ '^stage_')`,
  );

test.each([
  ['a DEFAULT partition', 'create table dst_rest partition of dst default', 'table dst_rest'],
  [
    'a foreign key',
    'create table known as select 1 as v; alter table known add primary key (v); alter table dst add foreign key (v) references known',
    'insert into known values (2)',
  ],
])(
  'beside %s, a large new window is read once, and no one waits for its write',
  async (_what, setup, other) => {
    await t.sql(`create table dst (day date, id int, v int) partition by range (day); ${setup};
    ${trigger('gate', 'before insert', 'perform pg_advisory_xact_lock_shared(7)')}`);
    let calls = 0;
    const rows = () => {
      calls++;
      return Array.from({ length: 5002 }, (_, id) => ({ day: '2025-01-01', id: id || 'bad', v: 1 }));
    };
    const gate = await t.connect();
    await gate.query('select pg_advisory_lock(7)');
    const loading = t.load(daily({ rows }, { onBadRow: { quarantine: 'bad', max: 1 } }));
    await Promise.race([t.blocked(), loading]);
    await gate.query(`set lock_timeout = '2s'; ${other}; select pg_advisory_unlock(7)`);
    await loading;
    expect(calls).toBe(1);
    expect(await t.value('select count(*)::int from dst_2025_01_01')).toBe(5001);
    expect(await t.value('select count(*)::int from bad')).toBe(1);
    expect(await leftovers()).toEqual([]);
  },
);

test('a partition is described once, however many are made after it', async () => {
  await t.sql('create table dst (day date) partition by range (day)');
  await t.load(daily('select :start::date as day'), days(1, 9));
  const described = await t.database.use(async (db) => {
    const table = await requireTable(db, 'dst');
    const rows = db.rows.bind(db);
    let bounds = 0;
    db.rows = async (sql, values) => {
      const found = await rows<never>(sql, values);
      bounds += found.filter(({ bound }) => bound).length;
      return found;
    };
    expect((await readPartitionTree(db, table)).children).toHaveLength(9);
    return bounds;
  });
  expect(described).toBe(1);
});

test('the tree shows what was renamed, moved, attached anew or rolled back since it was last read', async () => {
  await t.sql(`create type kind as enum ('old'); create schema a;
    create table dst (n int, kind kind) partition by range (n);
    create table a.one partition of dst for values from (0) to (1) partition by list (kind);
    create table leaf partition of a.one for values in ('old')`);
  await t.database.use(async (db) => {
    const after = async (statements) => {
      await db.execute(statements);
      const { children } = await readPartitionTree(db, await requireTable(db, 'dst'));
      return children.map(({ sql, span, children: [leaf] }) => `${sql} ${span!.hi} ${leaf?.values}`).join();
    };
    expect(await after('select')).toBe('"a"."one" 1 old');
    expect(await after('alter table a.one rename to two')).toBe('"a"."two" 1 old');
    expect(await after('alter schema a rename to b')).toBe('"b"."two" 1 old');
    expect(await after(`alter type kind rename value 'old' to 'new'`)).toBe('"b"."two" 1 new');
    expect(await after('begin; alter table dst detach partition b.two')).toBe('');
    expect(await after('alter table dst attach partition b.two for values from (0) to (5)')).toBe(
      '"b"."two" 5 new',
    );
    expect(await after('rollback')).toBe('"b"."two" 1 new');
  });
});

describe.each(['rewrite', 'swap'])('a %s into a window that had no partition', (strategy) => {
  const loadWhile = async (change) => {
    await t.sql('create table dst (day date) partition by range (day)');
    let changed;
    const rows = async ({ start }) => (await (changed ??= t.sql(change)), [{ day: start }]);
    await t.load(daily({ rows }, { target: { table: 'dst', strategy } }));
    return t.dump('(select tableoid::regclass, day from dst)');
  };

  test('uses the one that another program has made meanwhile', async () => {
    const change = `create table theirs partition of dst for values from ('2025-01-01') to ('2025-01-02')`;
    expect(await loadWhile(change)).toEqual(['(theirs,2025-01-01)']);
  });

  test('gets its own beside a DEFAULT that has come meanwhile', async () => {
    const change = `create table rest partition of dst default; insert into dst values ('2020-01-01')`;
    expect(await loadWhile(change)).toEqual(['(dst_2025_01_01,2025-01-01)', '(rest,2020-01-01)']);
  });
});

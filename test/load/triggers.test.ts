import { copying, days, trigger, useDirectRuns } from '../support/direct';

const t = useDirectRuns();

const LOWER = trigger('lower_email', 'before insert or update', 'new.email = lower(new.email)');
const TOUCH = trigger('touch', 'before update', 'new.at = clock_timestamp()');
const UPSERT = { mode: 'upsert', key: ['id'] };
const refusal = (name) => [{ code: 'unrepeatable', message: expect.stringContaining(name) }];

beforeEach(() =>
  t.sql(`create table src (day date, id int, email text, v int, at timestamptz); create table dst (like src);
    insert into src values ('2025-01-01', 1, 'Bob@X.com', 10, '2020-01-01Z')`),
);

describe('a trigger that normalises a value', () => {
  beforeEach(() => t.sql(LOWER));

  test.each([{ mode: 'append' }, { mode: 'append', key: '*' }, { mode: 'upsert', key: ['email'] }])(
    'is refused by name where the row would not be recognised again: %j',
    async (target) => {
      for (let run = 0; run < 3; run++)
        expect((await t.run(copying(target))).failures).toMatchObject(refusal('lower_email'));
      expect(await t.dump('dst')).toEqual([]);
      await t.sql('update src set email = lower(email)');
      await t.load(copying(target));
      expect((await t.load(copying(target))).windows.unchanged).toBe(1);
    },
  );

  test.each([{}, { key: ['id'] }, { key: ['email'] }, UPSERT, { mode: 'append', key: ['id'] }])(
    'loads, and a rerun writes nothing: %j',
    async (target) => {
      const { runId, warnings } = await t.load(copying(target));
      expect(warnings.join()).toMatch(/lower_email stored other values in "email"/);
      const stored = await t.dump('(select xmin, email from dst)');
      expect((await t.load(copying(target))).windows.unchanged).toBe(1);
      expect(await t.dump('(select xmin, email from dst)')).toEqual(stored);
      expect(stored).toEqual([expect.stringContaining('bob@x.com')]);
      await t.undoAll(runId);
      expect(await t.dump('dst')).toEqual([]);
    },
  );
});

test('an undo removes the row that an AFTER trigger wrote again', async () => {
  await t.sql(`alter table dst add twice int;
    ${trigger('fill', 'after insert or update of v', 'update dst set twice = new.v * 2 where id = new.id')}`);
  await t.load(copying({ key: ['id'] }));
  await t.sql('update src set v = 11');
  await t.undoAll((await t.load(copying({ key: ['id'] }))).runId);
  expect(await t.dump('(select v, twice from dst)')).toEqual(['(10,20)']);
});

describe('an updated_at trigger', () => {
  beforeEach(() => t.sql(TOUCH));

  test('that sets latestBy is refused, and check and verify say so', async () => {
    const pipeline = copying({ ...UPSERT, latestBy: 'at' });
    await t.sql(
      `insert into src select day + n, id, email, v + n, at + n * interval '1 day' from src, generate_series(1, 2) n`,
    );
    const { failures } = await t.run(pipeline, days(1, 3));
    expect(failures).toMatchObject([...refusal('touch'), ...refusal('latestBy')]);
    expect(await t.dump('(select v from dst)')).toEqual(['(10)']);
    expect((await t.verify(pipeline, days(3))).matchesTarget).toBe(false);
    expect(await t.check(pipeline)).toMatch(
      /warning: the trigger touch .* fires on update, and sets "at"; .*latestBy/,
    );
  });

  test.each([{ key: ['id'] }, UPSERT, { mode: 'update', key: ['id'] }])(
    'does not make a rerun write, although the source has the column: %j',
    async (target) => {
      await t.sql('insert into dst table src; update src set v = 11');
      expect((await t.load(copying(target))).windows.written).toBe(1);
      const stored = await t.dump('dst');
      expect((await t.load(copying(target))).windows.unchanged).toBe(1);
      expect(await t.dump('dst')).toEqual(stored);
    },
  );

  test('does not stop the undo of windows that share a key, nor that of the run before', async () => {
    const first = await t.load(copying(UPSERT));
    await t.sql('insert into src select day + n, id, email, v + n, at from src, generate_series(1, 2) n');
    const { windows, warnings } = await t.undoAll((await t.load(copying(UPSERT), days(2, 3))).runId);
    expect([windows.restored, warnings]).toEqual([2, [expect.stringMatching(/touch .* "at"/)]]);
    expect(await t.dump('(select day::text, v from dst)')).toEqual(['(2025-01-01,10)']);
    await t.undoAll(first.runId);
    expect(await t.dump('dst')).toEqual([]);
  });
});

test.each([
  [
    'routes rows to a child',
    `create table heir () inherits (dst); ${trigger('odd', 'before insert', 'insert into heir values (new.*)', 'null')}`,
  ],
  ['drops one of two rows', trigger('odd', 'before insert', 'if new.id = 2 then return null; end if')],
  ['moves rows to another window', trigger('odd', 'before insert', 'new.day = new.day + 1')],
  [
    'adds to the stored value',
    trigger('odd', 'before insert or update', 'new.v = new.v + coalesce(old.v, 1)'),
  ],
  [
    'is a rule that writes elsewhere',
    'create table other (like src); create rule odd as on insert to dst do instead insert into other values (new.*)',
  ],
])('a trigger that %s is refused, with the table intact', async (_what, sql) => {
  await t.sql(`insert into src values ('2025-01-01', 2); ${sql}`);
  expect((await t.run(copying({ key: ['id'] }))).failures).toMatchObject(refusal(' odd '));
  expect(await t.dump('dst')).toEqual([]);
});

test('a trigger that turns a delete into a mark is refused', async () => {
  await t.sql(
    `insert into dst values ('2025-01-01', 9); ${trigger('soft', 'before delete', 'null', 'null')}`,
  );
  expect((await t.run(copying())).failures).toMatchObject(refusal('soft'));
});

test.each([{}, { key: ['id'] }, UPSERT, { mode: 'update', key: ['id'] }, { mode: 'append' }])(
  'DO ALSO rules see each write once, and it can be undone: %j',
  async (target) => {
    await t.sql(`insert into dst table src; update src set v = 11; create table log (v int);
    create rule a as on insert to dst do also insert into log values (new.v);
    create rule b as on update to dst do also insert into log values (new.v);
    create rule c as on delete to dst do also notify gone`);
    const before = await t.dump('dst');
    const { runId } = await t.load(copying(target));
    expect((await t.load(copying(target))).windows.unchanged).toBe(1);
    expect(await t.dump('log')).toEqual(['(11)']);
    await t.undoAll(runId);
    expect(await t.dump('dst')).toEqual(before);
  },
);

test("a trigger's changes to other rows of the window are undone with the load", async () => {
  await t.sql(`alter table dst add current boolean default true; insert into dst values ('2025-01-01', 1, 'old');
    ${trigger('retire', 'before insert', 'update dst set current = false where id = new.id')}`);
  const before = await t.dump('dst');
  await t.undoAll((await t.load(copying({ mode: 'append' }))).runId);
  expect(await t.dump('dst')).toEqual(before);
});

test('a trigger that stamps only some rows does not hide a correction of another', async () => {
  await t.sql(
    `insert into src values ('2025-01-01', 2); ${trigger('fill', 'before insert or update', 'new.at = coalesce(new.at, now())')}`,
  );
  await t.load(copying({ key: ['id'] }));
  await t.sql(`update src set at = '2021-01-01Z' where id = 1`);
  expect((await t.load(copying({ key: ['id'] }))).windows.written).toBe(1);
  expect(await t.value(`select at = '2021-01-01Z' from dst where id = 1`)).toBe(true);
});

test('an update does not set a key that stays as it is', async () => {
  await t.sql(`alter table dst alter id type numeric; insert into dst table src; update src set v = 11;
    ${trigger('immutable', 'before update of id', "raise 'the key is immutable'")}`);
  await t.undoAll((await t.load(copying({ key: ['id'] }))).runId);
});

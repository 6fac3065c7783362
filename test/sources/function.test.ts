import { z } from 'zod';
import { JAN_1, JAN_1_TO_3, QUICK_RETRY, useBackfill } from '../support/backfill';

const t = useBackfill();

const day = '2025-01-01';
const pipeline = (source, window = {}) => ({
  name: 'rows',
  window: { column: 'day', every: 'day', ...window },
  source,
  target: { table: 'dst' },
  retry: QUICK_RETRY,
});
const failure = async (source) => (await t.run(pipeline(source), JAN_1)).failures[0];

test('microseconds, 38 digits, a bigint, bytea, arrays and jsonb are exact', async () => {
  const [at, amount, id] = [
    '2025-01-01T23:59:59.999999Z',
    '1234567890123456789012345678.9012345678',
    2n ** 53n + 1n,
  ];
  await t.sql(`create table dst (day date, at timestamptz, amount numeric, id bigint, bytes bytea, tags text[], doc jsonb);
    create table expected (like dst);
    insert into expected values ('${day}', '${at}', ${amount}, ${id}, '\\x00ff', array['a,"\\', null, 'NULL'], '{"n": [${id}]}')`);
  const row = {
    day,
    at,
    amount,
    id,
    bytes: Buffer.from([0, 255]),
    tags: ['a,"\\', null, 'NULL'],
    doc: { n: [id] },
  };
  await t.load(pipeline({ rows: () => [row] }), JAN_1);
  expect(await t.dump('dst')).toEqual(await t.dump('expected'));
});

test.each([
  ['U+0000', { name: 'a\0' }, 'name'],
  ['abc for a number', { id: 'abc' }, 'id'],
  ['a number that has lost digits', { id: 2 ** 60 }, 'id'],
])('%s fails the window with row and column, and the old rows stay', async (_, bad, column) => {
  await t.sql(
    `create table dst (day date, id bigint, name text); insert into dst values ('${day}', 1, 'old')`,
  );
  expect(await failure({ rows: () => [{ day }, { day, ...bad }] })).toMatchObject({
    code: 'bad_row',
    message: expect.stringContaining(`row 2, column "${column}"`),
  });
  expect(await t.dump('dst')).toEqual([`(${day},1,old)`]);
});

test("a schema's output is what is loaded, and a row that breaks it fails the window", async () => {
  await t.sql('create table dst (day date, name text)');
  const schema = z.object({ day: z.string(), name: z.string().trim() });
  await t.load(pipeline({ schema, rows: () => [{ day, name: ' a ', extra: 1 }] }), JAN_1);
  expect(await failure({ schema, rows: () => [{ day, name: 7 }] })).toMatchObject({
    code: 'bad_row',
    message: expect.stringContaining('row 1 does not match source.schema in "name"'),
  });
  expect(await t.dump('dst')).toEqual([`(${day},a)`]);
});

test("random() repeats for a window and differs between windows, and now is the window's end", async () => {
  await t.sql('create table dst (day date, draw float8, now timestamptz)');
  const rows = ({ start, random, now }) => [1, 2].map(() => ({ day: start, draw: random(), now }));
  const berlin = pipeline({ rows }, { timeZone: 'Europe/Berlin' });
  await t.load(berlin, JAN_1_TO_3);
  expect((await t.load(berlin, JAN_1_TO_3)).windows.unchanged).toBe(3);
  expect(await t.dump('(select count(distinct draw), min(day), min(now) from dst)')).toEqual([
    `(6,${day},"2025-01-01 23:00:00+00")`,
  ]);
});

test('a generator that throws half-way is rolled back and retried, and leaks no connection', async () => {
  await t.sql('create table dst (day date, id int)');
  let attempts = 0;
  async function* rows() {
    attempts++;
    for (let id = 0; id < 20_000; id++) {
      if (id === 10_000 && attempts < 3) throw new Error('the API went away');
      yield { day, id };
    }
  }
  await t.load(pipeline({ rows }), JAN_1);
  expect([attempts, await t.value('select count(*)::int from dst')]).toEqual([3, 20_000]);
  const { totalCount, idleCount } = t.context.database.pool;
  expect(idleCount).toBe(totalCount);
});

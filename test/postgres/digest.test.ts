import { Database } from '../../src/postgres/database';
import { digestRows } from '../../src/postgres/rows';
import { requireTable } from '../../src/postgres/table';
import { transaction } from '../../src/postgres/transaction';
import { useDatabase } from '../support/database';

const t = useDatabase();
const database = Database.open(t.url);
const digest = () =>
  database.use((db) =>
    transaction(db, {}, async () =>
      digestRows(db, 'sample', () => 'true', (await requireTable(db, 'sample')).columns),
    ),
  );

afterEach(() => t.sql('drop table sample'));
afterAll(() => database.close());
beforeEach(() =>
  t.sql(`create table sample (i int, big int8, n numeric, at timestamptz, a text, b text);
    insert into sample values (0, 1, 5.0, '2025-01-01 00:00:00.000001Z', 'x', null), (2, 9007199254740993, 7, 'infinity', '', 'y')`),
);

test('the digest that ledgers store stays as it is, in any row order and after a column is widened', async () => {
  expect(await digest()).toBe('2:7866841816588801237');
  await t.sql('update sample set i = i where i = 0; alter table sample alter i type int8');
  expect(await digest()).toBe('2:7866841816588801237');
});

test.each([
  'big = 4294967296 where big = 1',
  'big = big - 1 where big > 1',
  'n = -n',
  'n = n * 1.0',
  `at = at + interval '1 microsecond'`,
  'i = null where i = 0',
  'i = 2 - i',
  'a = b, b = a',
  `a = null where a = ''`,
])('the digest notices "set %s"', async (edit) => {
  const before = await digest();
  await t.sql(`update sample set ${edit}`);
  expect(await digest()).not.toBe(before);
});

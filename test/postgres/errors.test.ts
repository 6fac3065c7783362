import { Database } from '../../src/postgres/database';
import { until, useDatabase } from '../support/database';

const t = useDatabase();
const database = Database.open(t.url);

afterAll(() => database.close());

test('a table that is dropped while its definition is read is a transient fault', async () => {
  await t.sql('create table leaf (id int primary key)');
  const error = await database.use(async (dropper) => {
    await dropper.batch(['begin', 'drop table leaf']);
    const reading = database
      .use((db) => db.rows(`select pg_get_indexdef(oid) from pg_class where relname = 'leaf_pkey'`))
      .catch((thrown) => thrown);
    await until(() =>
      dropper.execute(`select from pg_locks l join pg_database d on d.oid = l.database
        where not granted and datname = current_database()`),
    );
    await dropper.execute('commit');
    return reading;
  });
  expect(error).toMatchObject({
    retryable: true,
    message: expect.stringMatching(/^could not open relation/),
  });
});

test("an internal error in other words is not, and the server's words stay out of its message", async () => {
  await expect(
    database.use((db) => db.execute(`do $$ begin raise 'secret' using errcode = 'XX000'; end $$`)),
  ).rejects.toMatchObject({ retryable: false, message: 'the database raised an error (SQLSTATE XX000)' });
});

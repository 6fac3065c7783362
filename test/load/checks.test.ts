import { copyDaily, JAN_1, useInProcess } from '../support/backfill';
import { useCli } from '../support/cli';

const t = useInProcess();
const cli = useCli(t);

beforeEach(() =>
  t.sql(`create table src as select date '2025-01-01' + i % 3 as day, i as id, i as v from generate_series(1, 30) i;
    create table dst (like src) partition by range (day)`),
);

test.each([
  [{ notNull: ['v'] }, 'update src set v = null where id = 3', /"v" is NULL in 1 row/],
  [{ minRows: 10 }, 'delete from src where id = 3', /9 rows, fewer than 10/],
  [{ maxRowChange: 0.2 }, 'delete from src where id < 10', /7 rows where the window has 10/],
  [
    { sql: { positive: 'select id from :staged s where s.v < 0 and day = :start' } },
    'update src set v = -v',
    /positive found 10 bad rows/,
  ],
])('%j passes good rows, and keeps bad ones out of the table', async (checks, spoil, message) => {
  await t.load(copyDaily({}, { checks }), JAN_1);
  const before = await t.dump('(select xmin, * from dst)');
  await t.sql(spoil);
  expect((await t.run(copyDaily({}, { checks }), JAN_1)).failures).toMatchObject([
    { code: 'check_failed', message: expect.stringMatching(message) },
  ]);
  expect(await t.dump('(select xmin, * from dst)')).toEqual(before);
});

test('a failed check exits 1, shows rows in the terminal only, and --only failed reruns that window alone', async () => {
  cli.config(copyDaily({}, { checks: { notNull: ['v'] } }));
  await t.sql('update src set v = null, id = 424242 where id = 1');
  const failed = await cli.run('run copy --from 2025-01-01 --to 2025-01-03 --worker --json');
  expect(failed).toMatchObject({
    status: 1,
    json: { windows: { written: 2, failed: 1 }, failures: [{ window: '2025-01-02' }] },
  });
  expect(failed.stderr).toContain('"id":424242');
  expect(failed.stdout).not.toContain('424242');
  expect(await t.value(`select count(*)::int from pg_inherits where inhparent = 'dst'::regclass`)).toBe(2);
  await t.sql('update src set v = 1 where v is null');
  expect(await cli.run('run copy --only failed --worker --json')).toMatchObject({
    status: 0,
    json: { windows: { total: 1, written: 1 } },
  });
  expect(await t.dump('dst')).toEqual(await t.dump('src'));
});

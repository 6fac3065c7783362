import { QUICK_RETRY, useBackfill } from '../../support/backfill';
import { until, useDatabase } from '../../support/database';
import { daily, JAN_1 } from '../../support/direct';

const other = useDatabase();
const real = useBackfill();

const from = (sql, rest = {}, database = other.url) => daily({ sql, database }, rest);
const sleepers = () =>
  other.value(
    `select count(*)::int from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`,
  );

test('a cancel ends the query in the other database', async () => {
  const run = await real.start(from('select :start as day, pg_sleep(600)::text'), JAN_1);
  await until(() => sleepers());
  expect((await run.cancel()).status).toBe('cancelled');
  await until(async () => (await sleepers()) === 0);
});

const { host } = new URL(other.url);
test.each([
  [`postgres://nobody:s3cr3t@${host}/postgres`, 'source_error'],
  [`postgres://nobody:123/s3cr3t@${host}/postgres`, 'bad_config'],
  [`host=127.0.0.1 password=s3cr3t`, 'bad_config'],
])('the password reaches neither summary, ledger nor history: %s', async (url, code) => {
  const summary = await real.run(from('select :start as day', { retry: QUICK_RETRY }, url), JAN_1);
  expect(summary.failures).toMatchObject([{ code, message: expect.stringContaining('source.database') }]);
  const history = await real.temporal.workflow.getHandle(summary.runId).fetchHistory();
  const decoded = JSON.stringify(history.events);
  const payloads = [...decoded.matchAll(/"data":"([^"]*)"/g)].map(([, data]) =>
    Buffer.from(data, 'base64').toString(),
  );
  expect(payloads.join()).toContain('source.database');
  const everything = JSON.stringify([summary, decoded, payloads, await real.dump('_backfill.runs')]);
  expect(everything).not.toContain('s3cr3t');
});

import { join } from 'node:path';
import { freePort } from '../../src/local/daemon';
import { startScratchPostgres } from '../support/scratch-postgres.cjs';
import { copyDaily, JAN_1, JAN_1_TO_3, useBackfill } from '../support/backfill';
import { gate, query, until } from '../support/database';

const t = useBackfill();
const SOURCE = `create table src as select date '2025-01-01' + i % 3 as day, i as id from generate_series(1, 30) i`;

test('maxReplicationLag holds a run while a standby does not replay, and lets it go on after', async () => {
  const primary = await startScratchPostgres();
  const data = join(primary.workFolder, 'standby');
  const port = await freePort();
  const standby = Object.assign(new URL(primary.url), { port }).href;
  const pipeline = copyDaily({}, { throttle: { maxReplicationLag: '200 ms' } });
  const rowsAt = async (url) => (await query(url, 'select count(*)::int from dst'))[0].count;
  try {
    await query(
      primary.url,
      `${SOURCE}; create table dst (like src); create role plain login password 'secret'`,
    );
    await primary.run('pg_basebackup', ['-D', data, '-R', '--checkpoint=fast', '--no-sync']);
    await primary.run('pg_ctl', ['start', '-D', data, '--log', `${data}.log`, '-o', `-p ${port}`]);
    await until(
      async () => (await query(primary.url, `select from pg_stat_replication where state = 'streaming'`))[0],
    );
    await query(standby, 'select pg_wal_replay_pause()');
    await until(async () => {
      await query(primary.url, 'create table noise (); drop table noise');
      return (await query(primary.url, `select from pg_stat_replication where replay_lag > '200 ms'`))[0];
    });
    await t.through(primary.url, async () => {
      const run = await t.start(pipeline, JAN_1_TO_3);
      await until(async () => (await run.progress()).warnings.some((text) => text.includes('standby')));
      expect(await rowsAt(primary.url)).toBe(0);
      await query(standby, 'select pg_wal_replay_resume()');
      expect(await run.result()).toMatchObject({
        status: 'completed',
        windows: { written: 3 },
        warnings: [],
      });
    });
    await until(async () => (await rowsAt(standby)) === 30);

    // A role that cannot see the lag must not take that for none.
    await query(
      primary.url,
      'drop schema _backfill cascade; grant all on database backfill to plain; grant all on src, dst to plain',
    );
    const plain = Object.assign(new URL(primary.url), { username: 'plain', password: 'secret' }).href;
    const { failures } = await t.through(plain, () => t.run(pipeline, JAN_1));
    expect(failures).toMatchObject([{ message: expect.stringContaining('pg_read_all_stats') }]);
  } finally {
    await primary.run('pg_ctl', ['stop', '-D', data, '-m', 'immediate']).catch(() => {});
    await primary.remove();
  }
});

test('windowsPerMinute holds the next window back with a timer, which a cancel does not wait for', async () => {
  await t.sql(SOURCE);
  const run = await t.start(copyDaily({}, { throttle: { windowsPerMinute: 0.1 } }), JAN_1_TO_3);
  await until(async () => (await run.progress()).windows.written === 1);
  const { events } = await t.temporal.workflow.getHandle(run.runId).fetchHistory();
  const timer = events.find((event) => event.timerStartedEventAttributes).timerStartedEventAttributes;
  expect(Number(timer.startToFireTimeout.seconds)).toBe(600);
  expect((await run.cancel()).windows).toMatchObject({ written: 1, cancelled: 2 });
  const { windows } = await t.load(copyDaily({}, { throttle: { windowsPerMinute: 600 } }), JAN_1_TO_3);
  expect(windows).toMatchObject({ unchanged: 1, written: 2 });
});

test('timeout ends the query of a slow window, and leaves the others', async () => {
  await t.sql(SOURCE);
  const sql = `select src.* from src, pg_sleep(case when :start = '2025-01-02' then 600 else 0 end) where day = :start`;
  const pipeline = copyDaily({}, { source: { sql }, timeout: '3 seconds', retry: { maximumAttempts: 1 } });
  expect(await t.run(pipeline, JAN_1_TO_3)).toMatchObject({
    windows: { written: 2 },
    failures: [{ window: '2025-01-02', code: 'timeout' }],
  });
  await until(
    async () =>
      !(
        await t.sql(`select from pg_stat_activity where datname = $1 and wait_event = 'PgSleep'`, [t.name])
      )[0],
  );
});

test('setConcurrency takes effect in mid-run, and refuses a number that could not', async () => {
  await t.sql('create table dst (day date)');
  const { open, opened } = gate();
  let reading = 0;
  const rows = async ({ start }) => (reading++, await opened, [{ day: start.slice(0, 10) }]);
  const run = await t.start(copyDaily({}, { source: { rows } }), { ...JAN_1_TO_3, concurrency: 1 });
  await until(() => reading > 0);
  await expect(run.setConcurrency(0)).rejects.toThrow('from 1 to 256');
  expect(reading).toBe(1);
  await run.setConcurrency(3);
  await until(() => reading === 3);
  open();
  expect((await run.result()).windows.written).toBe(3);
});

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tsToMs } from '@temporalio/common/lib/time';
import { NativeConnection, Worker } from '@temporalio/worker';
import { Pool } from 'pg';
import { BackfillClient } from '../../src/temporal/client';
import { BackfillPlugin } from '../../src/temporal/plugin';
import { createWorker } from '../../src/worker';
import { copyDaily, useBackfill } from '../support/backfill';
import { ROOT, useCli } from '../support/cli';
import { until } from '../support/database';

let connection, pool;
afterAll(() => Promise.all([connection.close(), pool.end()]));
const t = useBackfill();
const cli = useCli(t);
beforeAll(async () => {
  connection = await NativeConnection.connect({ address: process.env.TEST_TEMPORAL_ADDRESS });
  pool = new Pool({ connectionString: t.url });
});

const place = () => ({ connection, namespace: 'default', taskQueue: cli.env.BACKFILL_TASK_QUEUE });
const throttled = (windowsPerMinute) => copyDaily({}, { throttle: { windowsPerMinute } });

/** Starts a run of two windows. `timer` resolves once it waits between them. */
async function start(config) {
  await t.sql(
    `create table src (day date); create table dst (like src); insert into src values ('2025-01-01'), ('2025-01-02')`,
  );
  const input = { pipeline: t.define(config), from: '2025-01-01', to: '2025-01-02', concurrency: 1 };
  const run = await new BackfillClient(t.temporal, place()).start(input);
  const handle = t.temporal.workflow.getHandle(run.runId);
  const timer = until(async () =>
    (await handle.fetchHistory()).events.find((event) => event.timerStartedEventAttributes),
  );
  return { run, handle, timer };
}

test('a run still replays after a query has reached a new worker ahead of a timer that had fired', async () => {
  cli.config(throttled(7));
  const first = await cli.worker();
  const { run, handle, timer } = await start(throttled(7));
  const { eventTime, timerStartedEventAttributes } = await timer;
  first.child.kill('SIGKILL');
  const second = await createWorker(t.context, place());
  await second.runUntil(async () => {
    // The query and the timer's task each wait 3 s for the dead worker, so the query is first to move on.
    await sleep(
      tsToMs(eventTime) + tsToMs(timerStartedEventAttributes.startToFireTimeout) - 1500 - Date.now(),
    );
    expect(await until(() => run.progress().catch(() => undefined))).toMatchObject({ windows: { total: 2 } });
    expect(await run.result()).toMatchObject({ status: 'completed', windows: { written: 2 } });
  });
  const workflowBundle = { codePath: join(ROOT, 'dist', 'workflow-bundle.js') };
  await expect(
    Worker.runReplayHistory({ workflowBundle }, await handle.fetchHistory()),
  ).resolves.toBeUndefined();
});

test("the plugin's worker refuses such a query too, and a terminated run still tells its progress", async () => {
  const { run, handle, timer } = await start(throttled(1));
  await (await createWorker(t.context, place())).runUntil(timer);
  await run.pause();
  await handle.terminate();
  const hosting = await Worker.create({
    ...place(),
    workflowsPath: join(ROOT, 'dist', 'workflows', 'index.js'),
    plugins: [new BackfillPlugin({ pipelines: [throttled(1)] }, { pool })],
  });
  await hosting.runUntil(async () => {
    await expect(handle.query('progress')).rejects.toThrow(/came ahead of a workflow task/);
    expect(await run.progress()).toMatchObject({ windows: { written: 1, pending: 1 } });
  });
});

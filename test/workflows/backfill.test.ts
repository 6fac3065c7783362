import { randomUUID } from 'node:crypto';
import { copyDaily, JAN_1, JAN_1_TO_3, QUICK_RETRY, useBackfill } from '../support/backfill';
import { gate, until } from '../support/database';

const t = useBackfill();
const JANUARY = { from: '2025-01', to: '2025-01' };
const fromRows = (rows, rest = {}) => copyDaily({}, { source: { rows }, retry: QUICK_RETRY, ...rest });
const oneRow = ({ start }) => [{ day: start, v: 1 }];
const sleepers = () =>
  t.value(
    `select count(*)::int from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`,
  );
const historyOf = (runId) => t.temporal.workflow.getHandle(runId).fetchHistory();
const textOf = (history) =>
  JSON.stringify(history, (_name, value) =>
    value?.type === 'Buffer' ? Buffer.from(value.data).toString() : value,
  );
const payloadsOf = (history) =>
  textOf(history).replace(/"data":"([^"]+)"/g, (_all, data) => Buffer.from(data, 'base64').toString());

beforeEach(() => t.sql('create table dst (day date, v int)'));

test('a source that throws twice and then succeeds gives one copy', async () => {
  let calls = 0;
  const summary = await t.load(
    fromRows(function* (ctx) {
      for (let i = 0; i < 20_000; i++) yield* oneRow(ctx);
      if (++calls <= 2) throw new Error('flaky');
    }),
    JAN_1,
  );
  expect([calls, summary.rows, await t.value('select count(*)::int from dst')]).toEqual([3, 20_000, 20_000]);
  expect(
    await t.value(
      `select count(*)::int from pg_stat_activity where datname = current_database() and state like 'idle in%'`,
    ),
  ).toBe(0);
});

test('retries are finite, and one failed window does not stop the rest', async () => {
  const summary = await t.run(
    fromRows((ctx) => {
      if (ctx.start.startsWith('2025-01-20')) throw new Error('down: postgres://app:hunter2@db/x');
      return oneRow(ctx);
    }),
    JANUARY,
  );
  expect(summary).toMatchObject({
    status: 'failed',
    windows: { total: 31, written: 30, unchanged: 0, skipped: 0, failed: 1, cancelled: 0, pending: 0 },
    rows: 30,
    failures: [{ window: '2025-01-20', code: 'source_error', message: expect.stringContaining('down') }],
  });
  expect(payloadsOf(await historyOf(summary.runId))).not.toContain('hunter2');
});

test('bad data is not retried, and its values stay out of the history', async () => {
  let calls = 0;
  const summary = await t.run(
    fromRows(({ start }) => (calls++, [{ day: start, v: 'top-secret' }])),
    JAN_1,
  );
  expect(calls).toBe(1);
  expect(summary.failures).toMatchObject([
    { code: 'bad_row', message: expect.stringContaining('row 1, column "v"') },
  ]);
  const history = payloadsOf(await historyOf(summary.runId));
  expect(history).toContain('2025-01-01');
  expect(history).not.toContain('top-secret');
});

test('bad SQL fails its window at the first attempt', async () => {
  const summary = await t.run(
    copyDaily({}, { source: { sql: 'select :start as day, 1 / (:start - :start) as v' } }),
    JAN_1,
  );
  expect(summary.failures).toMatchObject([
    { window: '2025-01-01', code: 'sql_error', message: expect.stringContaining('division by zero') },
  ]);
  const attempts = (await historyOf(summary.runId)).events.flatMap(
    (event) => event.activityTaskStartedEventAttributes?.attempt ?? [],
  );
  expect(Math.max(...attempts)).toBe(1);
});

test.each([
  [[], 'one JSON object'],
  [['copy'], 'one JSON object'],
  [[{ pipeline: 'cpoy' }], 'did you mean "copy"'],
  [[{ pipeline: 'copy', form: '2025' }], 'did you mean "from"'],
  [[{ pipeline: 'copy', from: '2025-02-30' }], '2025-02-30'],
  [[{ pipeline: 'copy', concurrency: 0 }, { loadId: 7 }], 'concurrency'],
  [[{ pipeline: 'copy' }], 'window.start'],
])('the input %j fails the workflow with a reason', async (args, reason) => {
  t.define(fromRows(oneRow));
  const error = await t.temporal.workflow
    .execute('backfill', { args, taskQueue: t.taskQueue, workflowId: randomUUID() })
    .catch((thrown) => thrown);
  expect(error.cause.message).toContain(reason);
  expect(error.cause.details[0]).toMatchObject({
    status: 'failed',
    failures: [{ window: '*', code: 'bad_input' }],
  });
});

test('no more windows than the concurrency run at once, and setConcurrency changes that in mid-run', async () => {
  const held = gate();
  let inFlight = 0;
  const run = await t.start(
    fromRows(async (ctx) => (inFlight++, await held.opened, oneRow(ctx))),
    { ...JANUARY, concurrency: 2 },
  );
  await until(() => inFlight === 2);
  await t.temporal.workflow.getHandle(run.runId).signal('setConcurrency', -1);
  expect(await run.progress()).toMatchObject({ status: 'running', windows: { total: 31, pending: 31 } });
  expect(inFlight).toBe(2);
  await run.setConcurrency(5);
  await until(() => inFlight === 5);
  held.open();
  expect((await run.result()).windows.written).toBe(31);
});

test('pause lets work in flight finish and starts no more, until resume', async () => {
  const held = gate();
  let started = 0;
  const run = await t.start(
    fromRows(async (ctx) => (started++, await held.opened, oneRow(ctx))),
    JANUARY,
  );
  await until(() => started === 4);
  await run.pause();
  held.open();
  await until(async () => (await run.progress()).windows.written === 4);
  expect([(await run.progress()).status, started]).toEqual(['paused', 4]);
  await run.resume();
  expect((await run.result()).windows.written).toBe(31);
});

describe('a cancel during a 600-second query', () => {
  const slow = copyDaily(
    {},
    {
      source: {
        sql: `select :start as day, 1 as v from pg_sleep(case when :start > '2025-01-02' then 600 else 0 end)`,
      },
    },
  );

  test.each([
    ['signal', (run) => run.cancel(), 'COMPLETED'],
    ["Temporal's own cancel", (run) => t.temporal.workflow.getHandle(run.runId).cancel(), 'CANCELLED'],
  ])('by %s ends the query, and nothing more commits', async (_how, cancel, closedAs) => {
    const run = await t.start(slow, JANUARY);
    await until(async () => (await sleepers()) === 4);
    await cancel(run);
    expect(await run.result()).toMatchObject({
      status: 'cancelled',
      windows: { total: 31, written: 2, cancelled: 29, pending: 0 },
    });
    expect((await t.temporal.workflow.getHandle(run.runId).describe()).status.name).toBe(closedAs);
    await until(async () => (await sleepers()) === 0);
    expect(await t.dump('dst')).toHaveLength(2);
  });
});

test("a cancel aborts a function source's signal, and a source that ignores it commits nothing", async () => {
  const held = gate();
  let signal;
  const run = await t.start(
    fromRows(async (ctx) => ((signal = ctx.signal), await held.opened, oneRow(ctx))),
    JAN_1,
  );
  await until(() => signal);
  expect((await run.cancel()).status).toBe('cancelled');
  await until(() => signal.aborted);
  held.open();
  expect(await t.dump('dst')).toEqual([]);
});

test('a window that overruns its timeout is ended, retried and failed', async () => {
  const pipeline = copyDaily(
    {},
    {
      source: { sql: 'select :start as day from pg_sleep(600)' },
      timeout: '300 ms',
      retry: { ...QUICK_RETRY, maximumAttempts: 2 },
    },
  );
  expect((await t.run(pipeline, JAN_1)).failures).toMatchObject([{ code: 'timeout' }]);
  await until(async () => (await sleepers()) === 0);
});

test('maxFailures gives up the rest, and newestFirst starts at the end', async () => {
  const summary = await t.run(
    fromRows(({ start }) => [{ day: start, v: 'x' }]),
    { ...JANUARY, concurrency: 1, maxFailures: 2, newestFirst: true },
  );
  expect(summary).toMatchObject({
    status: 'failed',
    windows: { failed: 2, cancelled: 29 },
    failures: [{ window: '2025-01-31' }, { window: '2025-01-30' }],
  });
});

test('a workflow id that is used again does its own work', async () => {
  const id = randomUUID();
  const first = await t.run(fromRows(oneRow), JAN_1_TO_3, { id });
  await t.sql('truncate dst');
  const second = await t.run(fromRows(oneRow), JAN_1_TO_3, { id });
  expect([second.runId, second.windows.written]).toEqual([id, 3]);
  expect(second.loadId).not.toBe(first.loadId);
});

test('quick windows are batched, each activity names its windows, and only 100 failures are listed', async () => {
  const summary = await t.run(
    fromRows(({ start }) => [{ day: start, v: start < '2022' ? 'x' : 1 }]),
    { from: '2021', to: '2023' },
  );
  expect(summary.windows).toMatchObject({ total: 1095, written: 730, failed: 365 });
  expect(summary.failures).toHaveLength(100);
  const loads = (await historyOf(summary.runId)).events.filter(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'backfill.load',
  );
  expect(loads.length).toBeLessThan(500);
  for (const { userMetadata } of loads)
    expect(Buffer.from(userMetadata.summary.data).toString()).toMatch(/^"202\d-\d\d-\d\d/);
});

import { Client, Connection } from '@temporalio/client';
import { BackfillClient } from '../../src/temporal/client';
import { useCli } from '../support/cli';
import { until, useDatabase } from '../support/database';

const t = useDatabase();
const cli = useCli(t);
const STARTED = 2;
let temporal, proxy;

beforeAll(async () => {
  temporal = new Client({
    connection: await Connection.connect({ address: process.env.TEST_TEMPORAL_ADDRESS }),
  });
});
afterAll(() => temporal.connection.close());
beforeEach(async () => {
  proxy = await (await import('../../chaos/proxy.mjs')).DatabaseProxy.start(t.url);
  await t.sql(`create table src (day date, v int); create table dst (like src)`);
  cli.config({
    name: 'copy',
    window: { column: 'day', every: 'day' },
    source: { sql: 'select * from src' },
    target: { table: 'dst' },
    retry: { initialInterval: '20 ms', backoffCoefficient: 1, maximumAttempts: 30 },
  });
});
afterEach(() => proxy.close());

const start = () =>
  new BackfillClient(temporal, { taskQueue: cli.env.BACKFILL_TASK_QUEUE }).start({
    pipeline: 'copy',
    from: '2025-01-01',
    to: '2025-01-01',
  });
const receiptsOf = ({ loadId }) =>
  t.sql('select outcome from _backfill.receipts join _backfill.runs using (run) where load_id = $1', [
    loadId,
  ]);

/** Does at once what the heartbeat timeout does after 15 seconds. */
async function giveUpOnAttempt({ runId: workflowId }) {
  const [pending] = (await temporal.workflow.getHandle(workflowId).describe()).raw.pendingActivities;
  if (!pending) return;
  await temporal.activity
    .fail({ workflowId, activityId: pending.activityId }, new Error('no heartbeat'))
    .catch((error) => {
      // On a busy machine the real timeout may have come first.
      if (error.name !== 'ActivityNotFoundError') throw error;
    });
}

test.each([
  ['before', []],
  ['after', ['(2025-01-01,1)']],
])('a worker killed just %s COMMIT leaves one copy and one receipt', async (side, atDeath) => {
  await t.sql(`insert into src values ('2025-01-01', 1)`);
  const doomed = await cli.worker({ DATABASE_URL: proxy.url });
  const commit = proxy.atCommit(side);
  const run = await start();
  const held = await commit;
  doomed.child.kill('SIGKILL');
  await doomed.done;
  held.cut();
  expect(await t.dump('dst')).toEqual(atDeath);
  await cli.worker();
  await giveUpOnAttempt(run);
  const summary = await run.result();
  expect(summary).toMatchObject({ status: 'completed', windows: { written: 1 }, rows: 1 });
  expect(await t.dump('dst')).toEqual(['(2025-01-01,1)']);
  expect(await receiptsOf(summary)).toEqual([{ outcome: 'written' }]);
});

test.each([
  ['wrote its rows', 3, 'written'],
  ['found nothing to change', 1, 'unchanged'],
])(
  'an attempt that is frozen with its locks held yields to a retry that %s',
  async (_what, latest, outcome) => {
    await t.sql(`insert into dst values ('2025-01-01', 1); insert into src values ('2025-01-01', 2)`);
    const frozen = await cli.worker({ DATABASE_URL: proxy.url });
    const commit = proxy.atCommit('before');
    const run = await start();
    const held = await commit;
    frozen.child.kill('SIGSTOP');
    await t.sql(`update src set v = ${latest}`);
    await cli.worker();
    // The frozen worker's polls are still open, and may swallow a retry.
    await until(async () => {
      const [pending] = (await temporal.workflow.getHandle(run.runId).describe()).raw.pendingActivities;
      if (pending?.lastWorkerIdentity.startsWith(`${frozen.child.pid}@`) && pending.state === STARTED)
        await giveUpOnAttempt(run);
      return t.value(
        `select exists (select from _backfill.receipts join _backfill.runs using (run) where run_id = $1)`,
        [run.runId],
      );
    });
    held.release();
    frozen.child.kill('SIGCONT');
    const summary = await run.result();
    frozen.child.kill('SIGTERM');
    await frozen.done;
    expect(await t.dump('dst')).toEqual([`(2025-01-01,${latest})`]);
    expect(await receiptsOf(summary)).toEqual([{ outcome }]);
  },
);

test('an atomic run ends all-new, once, with its worker killed in staging, in the review, and on both sides of the COMMIT', async () => {
  await t.sql(
    `insert into dst select date '2025-01-01' + d, 1 from generate_series(0, 2) d; insert into src select day, 2 from dst`,
  );
  cli.config({
    name: 'copy',
    window: { column: 'day', every: 'day' },
    source: { sql: 'select * from src where day = :start' },
    target: { table: 'dst' },
    retry: { initialInterval: '20 ms' },
  });
  const sum = () => t.value('select sum(v)::int from dst');
  const hire = () => cli.worker({ DATABASE_URL: proxy.url });
  const kill = async ({ child, done }, commit = undefined) => {
    const held = await commit;
    child.kill('SIGKILL');
    await done;
    held?.cut();
  };

  let worker = await hire();
  const staging = proxy.atCommit('before', undefined, 'insert into _backfill.waiting');
  const run = await new BackfillClient(temporal, { taskQueue: cli.env.BACKFILL_TASK_QUEUE }).start({
    pipeline: 'copy',
    from: '2025-01-01',
    to: '2025-01-03',
    review: true,
    concurrency: 1,
  });
  await kill(worker, staging);
  worker = await hire();
  await giveUpOnAttempt(run);
  await until(async () => (await run.progress().catch(() => undefined))?.status === 'awaiting_approval');
  await kill(worker);
  await temporal.workflow.getHandle(run.runId).signal('approve');

  for (const [side, atDeath] of [
    ['before', 3],
    ['after', 6],
  ]) {
    const commit = proxy.atCommit(side, undefined, 'set cut_over');
    await kill(await hire(), commit);
    expect(await sum()).toBe(atDeath);
    await giveUpOnAttempt(run);
  }
  await cli.worker();
  const summary = await run.result();
  expect([summary.status, await sum(), await receiptsOf(summary)]).toEqual([
    'completed',
    6,
    Array(3).fill({ outcome: 'written' }),
  ]);
});

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import ts from 'typescript';
import { copyDaily, JAN_1_TO_3, QUICK_RETRY, useBackfill } from '../support/backfill';
import { useCli } from '../support/cli';
import { gate, until } from '../support/database';

const t = useBackfill();
const cli = useCli(t);
const RUN = 'run copy --from 2025-01-01 --to 2025-01-03';
const ledger = () => t.dump('(select status from _backfill.runs)');
const sleeping = () =>
  t.value(
    `select count(*)::int from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`,
  );
const slow = (seconds) =>
  copyDaily({}, { source: { sql: `select src.* from src, pg_sleep(${seconds}) where day = :start` } });

beforeEach(() =>
  t.sql(`drop schema if exists _backfill cascade;
    create table src as select date '2025-01-01' + n as day, n from generate_series(0, 2) n; create table dst (like src)`),
);

test('a worker with older SQL writes nothing for a run of the edited config', async () => {
  t.define(copyDaily());
  cli.config(copyDaily({}, { source: { sql: 'select day, -n as n from src where day = :start' } }));
  const result = await cli.run(`${RUN} --json`, { BACKFILL_TASK_QUEUE: t.taskQueue });
  expect([result.status, result.json.failures]).toMatchObject([2, [{ code: 'pipeline_changed' }]]);
  expect(await t.dump('dst')).toEqual([]);
});

test('a worker on the compiled config and the CLI on its source agree', async () => {
  const source = `import { basename } from 'node:path';
    export default { pipelines: [{ name: 'copy', window: { column: 'day', every: 'day' }, target: { table: 'dst' },
      source: { rows: ({ start }: { start: string }) => [{ day: basename(start), n: 1 as number }] } }] };`;
  cli.config(source);
  cli.write('dist/config.js', ts.transpile(source, { module: 'commonjs', target: 'es2022' }));
  await cli.worker({}, ['--config', 'dist/config.js']);
  expect((await cli.run(RUN)).status).toBe(0);
  expect((await cli.run('status --json')).json.pipelines[0].counts).toMatchObject({ done: 3, stale: 0 });
});

test("Ctrl-C rolls back the windows that hold all of the role's connections", async () => {
  const role = `${t.name}_few`;
  await t.sql(`create role ${role} login password 'secret' connection limit 2; create schema _backfill authorization ${role};
    grant usage on schema public to ${role}; grant all on src, dst to ${role}`);
  cli.config(slow(8));
  const DATABASE_URL = Object.assign(new URL(t.url), { username: role, password: 'secret' }).href;
  const run = cli.start(`${RUN} --worker --concurrency 2`, { DATABASE_URL });
  await until(async () => (await sleeping()) === 2);
  run.child.kill('SIGINT');
  expect((await run.done).status).toBe(3);
  await until(async () => (await sleeping()) === 0);
  expect([await t.dump('dst'), await ledger()]).toEqual([[], ['(cancelled)']]);
});

test('cancelling a cron workflow ends its later ticks too', async () => {
  const workflowId = randomUUID();
  const args = [{ pipeline: t.define(copyDaily()), ...JAN_1_TO_3 }];
  const handle = await t.temporal.workflow.start('backfill', {
    workflowId,
    taskQueue: t.taskQueue,
    cronSchedule: '@every 2s',
    args,
  });
  await until(async () => (await t.dump('dst')).length === 3);
  expect((await cli.run(`cancel ${workflowId}`)).status).toBe(0);
  await t.sql('truncate dst');
  await sleep(3000);
  expect([(await handle.describe()).status.name === 'RUNNING', await t.dump('dst')]).toEqual([false, []]);
});

test.each(['its id is used again', 'its load id is cancelled'])(
  'a terminated run is closed when %s',
  async (how) => {
    const id = randomUUID();
    const run = await t.start(slow(60), JAN_1_TO_3, { id });
    await until(sleeping);
    const { loadId } = await run.progress();
    await t.temporal.workflow.getHandle(id).terminate();
    if (how.endsWith('again')) await t.run(copyDaily(), JAN_1_TO_3, { id });
    else expect((await cli.run(`cancel ${loadId}`)).status).toBe(0);
    expect(await t.value('select status from _backfill.runs where load_id = $1', [loadId])).toBe('cancelled');
    await until(async () => (await sleeping()) === 0);
  },
);

test.each(['cancel', 'Ctrl-C'])('%s ends a run that no worker ever took', async (how) => {
  const id = randomUUID();
  cli.config(copyDaily());
  const run = cli.start(`${RUN} --id ${id}`);
  await run.prints(/Run /);
  if (how === 'cancel') expect((await cli.run(`cancel ${id}`)).status).toBe(0);
  else run.child.kill('SIGINT');
  expect((await run.done).status).toBe(3);
  expect((await t.temporal.workflow.getHandle(id).describe()).status.name).not.toBe('RUNNING');
});

describe('a reset', () => {
  async function reset(workflowId, pick) {
    const { events } = await t.temporal.workflow.getHandle(workflowId).fetchHistory();
    const tasks = events.filter((event) => event.workflowTaskCompletedEventAttributes);
    const request = {
      namespace: 'default',
      workflowExecution: { workflowId },
      reason: 'test',
      requestId: randomUUID(),
    };
    await t.temporal.workflowService.resetWorkflowExecution({
      ...request,
      workflowTaskFinishEventId: tasks.at(pick).eventId,
    });
    return t.client.get(workflowId);
  }

  test.each([0, 1, 2, -1])('of a failed run, to its task %i, finishes the job', async (pick) => {
    const failed = await t.run(copyDaily({}, { checks: { minRows: 2 } }), JAN_1_TO_3);
    t.define(copyDaily());
    expect(await (await reset(failed.runId, pick)).result()).toMatchObject({
      status: 'completed',
      windows: { written: 3 },
    });
    expect(await ledger()).toEqual(['(completed)', '(failed)']);
  });

  test('of a live run fences the old execution, and the new one can be cancelled', async () => {
    const held = gate();
    let reads = 0;
    const rows = async ({ start }) => (reads++, await held.opened, [{ day: start }]);
    const { runId } = await t.start(copyDaily({}, { source: { rows } }), JAN_1_TO_3);
    await until(() => reads === 3);
    await reset(runId, 1);
    await until(() => reads === 6);
    expect(await ledger()).toEqual(['(cancelled)', '(running)']);
    expect((await cli.run(`cancel ${runId}`)).status).toBe(0);
    held.open();
    expect([await ledger(), await t.dump('dst')]).toEqual([['(cancelled)', '(cancelled)'], []]);
  });
});

test("what a function source threw is in the worker's log and in history, with its cause and stack", async () => {
  cli.config(`function callTheApi() { throw new Error('fetch failed', { cause: new Error('socket hang up') }); }
    export default { pipelines: [{ name: 'copy', target: { table: 'dst' }, retry: ${JSON.stringify(QUICK_RETRY)}, source: { rows: () => callTheApi() } }] };`);
  const worker = await cli.worker();
  const run = await cli.run('run copy --json');
  expect(run.stderr).toMatch(/caused by: socket hang up/);
  expect(run.all).not.toMatch(/callTheApi/);
  for (const said of [worker.output.stderr, (await cli.run(`history copy --run ${run.json.runId}`)).stdout])
    expect(said).toMatch(/at callTheApi[^]*caused by: socket hang up/);
});

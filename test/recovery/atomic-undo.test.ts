import { Pool } from 'pg';
import { BackfillAdmin } from '../../src';
import { parseConfig } from '../../src/config/project';
import { runInProcess } from '../../src/run/in-process';
import { copying, daily, days, useDirectRuns } from '../support/direct';

const t = useDirectRuns();
const pool = new Pool({ connectionString: t.url }).on('error', () => {});
afterEach(() => t.sql('drop schema if exists _backfill cascade'));
afterAll(() => pool.end());

const rollup = daily('select day, sum(v) as v from dst where day >= :start and day < :end group by 1', {
  name: 'rollup',
  after: ['daily'],
  target: { table: 'rollup', key: ['day'] },
});
const SUMS = `select (select sum(v) from dst) || ' ' || (select sum(v) from rollup) as sums`;

function project(first = copying({ key: ['id'] }), second = rollup) {
  const config = { pipelines: [first, second] };
  const admin = new BackfillAdmin(config, { pool });
  const run = async (input) => {
    const context = { database: t.database, project: parseConfig(config) };
    const { summary } = await runInProcess(context, { pipeline: 'daily', ...input });
    expect(summary.status).toBe('completed');
    return summary.runId;
  };
  const states = async () =>
    (await admin.status('rollup', days(1, 3))).pipelines[0].windows.map(({ state }) => state).join();
  const restate = async (input = {}) => {
    await t.sql('update src set v = v * 2');
    return run({ ...days(1, 3), downstream: true, ...input });
  };
  return { admin, run, states, restate };
}

async function loaded(first = undefined, { partitioned = false, second = rollup } = {}) {
  await t.sql(`create table src as select date '2025-01-01' + n % 3 as day, n as id, 10 as v from generate_series(1, 9) n;
    create table dst (day date, id int, v int) ${partitioned ? 'partition by range (day)' : ''}`);
  const made = project(first, second);
  await made.run({ ...days(1, 3), downstream: true });
  return made;
}

test.each([
  ['a plain table', {}, false],
  ['a table whose partitions the run swapped', { strategy: 'swap' }, true],
  ['an upsert', { mode: 'upsert' }, false],
])(
  'readers of %s and its rollup see all or nothing of an atomic undo',
  async (_name, target, partitioned) => {
    const { admin, restate, states } = await loaded(copying({ key: ['id'], ...target }), { partitioned });
    const id = await restate();
    const [holder, reader] = [await t.connect(), await t.connect()];
    // The first window is the last to be put back.
    await holder.query(`begin; select from dst where day = '2025-01-01' for update`);
    const undoing = admin.undo(id, { atomic: true });
    await t.blocked();
    expect(await t.value(SUMS)).toBe('180 180');
    await reader.query('begin isolation level repeatable read; select 1');
    await holder.query('rollback');
    const { runId, windows } = await undoing;
    expect(windows).toEqual({ total: 6, restored: 6, skipped: 0, failed: 0 });
    expect((await reader.query(SUMS)).rows).toEqual([{ sums: '180 180' }]);
    expect([await t.value(SUMS), await states()]).toEqual(['90 90', 'done,done,done']);

    await admin.undo(runId);
    expect([await t.value(SUMS), await states()]).toEqual(['180 180', 'done,done,done']);
  },
);

test('one window that cannot be put back keeps all as they are, and each such window is named', async () => {
  const { admin, restate } = await loaded();
  const id = await restate();
  await t.sql('update dst set v = v + 1 where id in (1, 3)');
  expect(await admin.undo(id, { atomic: true })).toMatchObject({
    status: 'failed',
    windows: { total: 6, restored: 0, failed: 6 },
    failures: ['2025-01-02', '2025-01-01'].map((window) => ({ window, code: 'undo_conflict' })),
    warnings: [expect.stringContaining('no window was put back')],
  });
  expect(await t.value(SUMS)).toBe('182 180');
  await t.sql('update dst set v = 20');
  expect((await admin.undo(id, { atomic: true })).windows.restored).toBe(6);
});

test('a step without undo data keeps the others from being put back', async () => {
  const second = { ...rollup, target: { ...rollup.target, undoFor: false } };
  const { admin, restate } = await loaded(undefined, { second });
  const { runId, failures } = await admin.undo(await restate(), { atomic: true });
  expect([runId, failures[0].code, await t.value(SUMS)]).toEqual([null, 'undo_unavailable', '180 180']);
});

test('a downstream window that was stale before the run is stale after its undo', async () => {
  const { admin, run, restate, states } = await loaded();
  await t.sql('update src set v = 11 where id = 1');
  await run(days(2));
  const [first, second] = [await restate(), await restate()];
  await admin.undo(second, { atomic: true });
  expect(await states()).toBe('done,done,done');
  await admin.undo(first, { atomic: true });
  expect(await states()).toBe('done,stale,done');
});

test('without the config, downstream windows stay done where no other table was written', async () => {
  const { restate, states } = await loaded();
  const id = await restate();
  await new BackfillAdmin({ pipelines: [copying()] }, { pool }).undo(id, { atomic: true });
  expect(await states()).toBe('done,done,done');
});

test('a server that has no room for the locks gets a remedy', async () => {
  const { admin, restate } = await loaded();
  const id = await restate();
  await t.sql(`create function full_up() returns trigger language plpgsql as $$ begin raise 'out of shared memory' using errcode = '53200'; end $$;
    create trigger full_up before update on dst for each row execute function full_up()`);
  const { failures } = await admin.undo(id, { atomic: true });
  expect(failures).toMatchObject([{ message: expect.stringContaining('raise max_locks_per_transaction') }]);
  expect(await t.value(SUMS)).toBe('180 180');
});

describe('onChange', () => {
  const listening = (events, pipeline, isDown = () => false) => ({
    ...pipeline,
    onChange(event) {
      if (isDown()) throw new Error('the cache is down');
      if (!event.runId.startsWith('test')) events.push(`${event.pipeline} ${event.runId} ${event.windows}`);
    },
  });

  test('hears of an undo once, for each pipeline, and again if the call fails', async () => {
    const events = [];
    let down = true;
    const { admin, restate } = await loaded(
      listening(events, copying(), () => down),
      { second: listening(events, rollup) },
    );
    const id = await restate(days(1, 2));
    const { runId, status, failures } = await admin.undo(id);
    expect([status, failures]).toMatchObject(['failed', [{ window: '*', code: 'on_change_failed' }]]);
    down = false;
    for (let again = 0; again < 2; again++) expect((await admin.undo(id)).status).toBe('completed');
    expect(events).toEqual(['rollup', 'daily'].map((name) => `${name} ${runId} 2025-01-01,2025-01-02`));
  });

  test('of every pipeline that loads the table hears of a repair', async () => {
    const events = [];
    const { admin } = await loaded(listening(events, copying()), { second: listening(events, rollup) });
    await t.sql('insert into dst select * from dst where id = 1');
    const options = { key: 'id', column: 'day', identical: true };
    await admin.repair('dst', options);
    expect(events).toEqual([]);
    const { runId } = await admin.repair('dst', { ...options, apply: true });
    expect(events).toEqual([`daily ${runId} 2025-01-02`]);
  });
});

test('an atomic run is undone whole, so a period that was frozen since stops all of it, until unfreeze', async () => {
  const { restate } = await loaded();
  const id = await restate({ atomic: true });
  const { admin } = project(copying({ key: ['id'] }, { frozen: { before: '2025-01-02' } }));
  expect((await admin.undo(id)).failures).toMatchObject([{ window: '2025-01-01', code: 'frozen' }]);
  expect(await t.value(SUMS)).toBe('180 180');
  expect((await admin.undo(id, { unfreeze: true })).status).toBe('completed');
  expect(await t.value(SUMS)).toBe('90 90');

  await t.sql('insert into dst select * from dst where id = 3');
  const options = { key: 'id', column: 'day', identical: true, apply: true, ...days(1) };
  expect((await admin.repair('dst', options)).failures).toMatchObject([{ code: 'frozen' }]);
  expect((await admin.repair('dst', { ...options, unfreeze: true })).removed).toBe(1);
});

test('a repair takes unfreeze only with a range', async () => {
  const options = { key: 'id', column: 'day', identical: true, unfreeze: true, from: '2025-01-01' };
  await expect(project().admin.repair('dst', options)).rejects.toThrow('give --from and --to');
});

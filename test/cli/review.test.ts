import { setTimeout as sleep } from 'node:timers/promises';
import { copyDaily, JAN_1_TO_3, useBackfill } from '../support/backfill';
import { useCli } from '../support/cli';
import { until } from '../support/database';

const t = useBackfill();
const cli = useCli(t);
const REVIEW = 'run copy --from 2025-01-01 --to 2025-01-03 --review --worker';
const sum = () => t.value('select sum(n)::int from dst');
const stages = () => t.value(`select count(*)::int from pg_class where relname like 'stage\\_%'`);
const awaiting = (run) =>
  until(async () =>
    ((progress) => progress.status === 'awaiting_approval' && progress)(await run.progress()),
  );

beforeEach(() =>
  t.sql(`drop schema if exists _backfill cascade;
    create table dst as select date '2025-01-01' + d as day, 1 as n from generate_series(0, 2) d; create table src as select day, 2 as n from dst`),
);

test('run --review leaves with its worker, and approve and cancel host one again', async () => {
  cli.config(copyDaily());
  const shown = await cli.run(`${REVIEW} --id ${t.name}-first`);
  expect([shown.status, shown.stdout]).toEqual([
    0,
    expect.stringContaining(`backfill approve ${t.name}-first`),
  ]);
  const { json } = await cli.run(`${REVIEW} --json`);
  expect(json).toMatchObject({ status: 'awaiting_approval', staged: 3, review: { added: 3, removed: 3 } });
  expect(json.diff.totals).toEqual({ n: { before: '3', after: '6' } });
  expect(
    await t.value(
      `select count(*)::int from pg_stat_activity where datname = current_database() and application_name like 'backfill%'`,
    ),
  ).toBe(0);

  const cancelled = await cli.run(`cancel ${t.name}-first`);
  expect([cancelled.stdout, await stages(), await sum()]).toEqual([
    expect.stringMatching(/cancelled: 0 windows were loaded/),
    3,
    3,
  ]);
  cli.config(copyDaily({}, { version: 2 }));
  expect(await cli.run(`approve ${json.runId}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('still waits'),
  });
  cli.config(copyDaily());
  expect(await cli.run(`approve ${json.runId} --json`)).toMatchObject({
    status: 0,
    json: { status: 'completed', windows: { written: 3 } },
  });
  expect([await stages(), await sum()]).toEqual([0, 6]);
});

test('a signal that comes before the run waits is ignored, and approve exits as run would', async () => {
  const holder = await t.connect();
  await holder.query('begin; lock src');
  const run = await t.start(copyDaily(), { ...JAN_1_TO_3, review: true });
  const handle = t.temporal.workflow.getHandle(run.runId);
  await handle.signal('approve');
  await expect(run.approve()).rejects.toThrow(/not awaiting approval/);
  await holder.query('commit');
  await awaiting(run);
  await sleep(200);
  const { currentDetails } = await handle.query('__temporal_workflow_metadata');
  expect([currentDetails, await sum()]).toEqual([
    expect.stringMatching(/awaiting_approval[^]*add 3 rows[^]*3 staged/),
    3,
  ]);

  await t.sql(`update dst set n = 0 where day = '2025-01-03'`);
  cli.config(copyDaily());
  const outdated = await cli.run(`approve ${run.runId}`);
  expect([outdated.status, outdated.stdout]).toEqual([
    1,
    expect.stringMatching(/review_outdated[^]*--to 2025-01-03 --review/),
  ]);
});

test('a review that nobody approves ends as cancelled', async () => {
  const holder = await t.connect();
  await holder.query('begin; lock src');
  const run = await t.start(copyDaily(), { ...JAN_1_TO_3, review: true });
  await until(() =>
    t.sql(`update _backfill.runs set review_until = now() returning run`).then(
      (rows) => rows.length,
      () => 0,
    ),
  );
  await holder.query('commit');
  const { status, windows, warnings } = await run.result();
  expect([status, windows.cancelled, warnings[0], await stages(), await sum()]).toEqual([
    'cancelled',
    3,
    expect.stringContaining('expired'),
    0,
    3,
  ]);
});

describe('in the cutover', () => {
  const HOLD = `create function hold() returns trigger language plpgsql as $$ begin perform pg_advisory_xact_lock(7); return null; end $$`;
  const held = () =>
    until(() =>
      t.value(`select max(pid) from pg_locks where locktype = 'advisory' and objid = 7 and not granted`),
    );

  test('a cancel before the COMMIT leaves all old, and no stage', async () => {
    await t.sql(
      `${HOLD}; create trigger hold after insert on dst for each row when (new.day = '2025-01-03') execute function hold()`,
    );
    await (await t.connect()).query('select pg_advisory_lock(7)');
    const run = await t.start(copyDaily(), { ...JAN_1_TO_3, atomic: true });
    await held();
    expect(await run.cancel()).toMatchObject({ status: 'cancelled', windows: { cancelled: 3 } });
    expect([await stages(), await sum()]).toEqual([0, 3]);
  });

  test('a cancel that comes too late does not call the run cancelled', async () => {
    await t.sql(HOLD);
    const run = await t.start(copyDaily(), { ...JAN_1_TO_3, review: true });
    await awaiting(run);
    // The cutover then holds the run's row, for which the cancel must wait.
    await t.sql(
      `create trigger hold after update of cut_over on _backfill.runs for each row execute function hold()`,
    );
    const holder = await t.connect();
    await holder.query('select pg_advisory_lock(7)');
    await run.approve();
    await held();
    const cancelled = run.cancel();
    await until(() =>
      t.value(
        `select max(pid) from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'`,
      ),
    );
    await holder.query('select pg_advisory_unlock(7)');
    expect(await cancelled).toMatchObject({ status: 'completed', windows: { written: 3 } });
    expect([await t.dump('(select status from _backfill.runs)'), await sum()]).toEqual([['(completed)'], 6]);
  });
});

import { copyDaily, JAN_1_TO_3, useBackfill } from '../support/backfill';

const t = useBackfill();
const dryRun = (pipeline) => t.load(pipeline, { ...JAN_1_TO_3, dryRun: true });

beforeEach(() =>
  t.sql(`create table src as select date '2025-01-01' + i % 3 as day, i as id, md5(i::text) as note from generate_series(1, 9000) i;
    analyze src; create table dst (like src) partition by range (day)`),
);

test('a dry run names the strategy of each window, and why', async () => {
  await t.sql(`create table first partition of dst for values from ('2025-01-01') to ('2025-01-02');
    create view reader as table first`);
  expect((await dryRun(copyDaily())).plan.strategies).toEqual([
    { strategy: 'swap', windows: 2, reason: expect.stringContaining('a partition to itself') },
    { strategy: 'rewrite', windows: 1, reason: expect.stringContaining('view reader depends') },
  ]);
  expect((await dryRun(copyDaily({ strategy: 'swap' }))).warnings).toEqual([
    expect.stringContaining('unsafe_swap'),
  ]);
  expect((await dryRun(copyDaily({ mode: 'append' }))).plan.strategies).toMatchObject([
    { strategy: 'append' },
  ]);
  expect(await t.dump(`(select inhrelid::regclass from pg_inherits)`)).toEqual(['(first)']);
});

test('its estimates of disk are within a factor of two of what a run takes', async () => {
  const pipeline = copyDaily({ strategy: 'rewrite' });
  const { plan } = await dryRun(pipeline);
  const ratio = async (bytes, table) =>
    Math.abs(Math.log2(bytes / (await t.value(`select pg_total_relation_size(${table})`))));
  expect(await ratio(plan.stagingBytes, `'src'`)).toBeLessThan(1);
  expect(plan.undoBytes).toBe(0);

  await t.load(pipeline, JAN_1_TO_3);
  await t.sql('update src set note = md5(note)');
  const { undoBytes } = (await dryRun(pipeline)).plan;
  await t.load(pipeline, JAN_1_TO_3);
  expect(
    await ratio(undoBytes, `(select '_backfill.undo_' || max(run) || '_0' from _backfill.runs)`),
  ).toBeLessThan(1);
});

test('it computes no window, and says so where it cannot know their size', async () => {
  let calls = 0;
  const { plan } = await dryRun(copyDaily({}, { source: { rows: () => [{ id: calls++ }] } }));
  expect([calls, plan.stagingBytes, plan.undoBytes]).toEqual([0, null, null]);
  await dryRun(
    copyDaily({}, { source: { sql: 'select day, 1 / (id - id) as id from src where day = :start' } }),
  );
});

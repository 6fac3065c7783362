import { copyDaily, JAN_1, JAN_1_TO_3, QUICK_RETRY, useBackfill } from '../support/backfill';
import { gate, until } from '../support/database';

const t = useBackfill();
const fromRows = (rows, target = {}) => copyDaily(target, { source: { rows }, retry: QUICK_RETRY });
const rowsAt = (v) => [1, 2].map((id) => ({ day: '2025-01-01', id, v }));
const dumpAt = (v) => [`(2025-01-01,1,${v})`, `(2025-01-01,2,${v})`];

const REWRITE = { strategy: 'rewrite' };
const SWAP = { strategy: 'swap' };
const UPSERT = { mode: 'upsert', key: ['id'] };

// No unique index, which would hide a doubled row behind an error.
beforeEach(() => t.sql('create table dst (day date, id int, v int) partition by range (day)'));

test.each([REWRITE, SWAP, UPSERT, { mode: 'append', key: ['id'] }, { mode: 'append', key: '*' }])(
  'two runs that start on one empty window at once leave one copy: %j',
  async (target) => {
    const bothRead = gate();
    let reads = 0;
    const pipeline = fromRows(async () => {
      if (++reads === 2) bothRead.open();
      await bothRead.opened;
      return rowsAt(1);
    }, target);
    const summaries = await Promise.all([t.load(pipeline, JAN_1), t.load(pipeline, JAN_1)]);
    expect(await t.dump('dst')).toEqual(dumpAt(1));
    expect(summaries.map(({ windows }) => windows.written).sort()).toEqual([0, 1]);
  },
);

describe.each([REWRITE, UPSERT, { mode: 'update', key: ['id'] }])('with %j', (target) => {
  test.each([
    ['wrote its rows', 3, 'written'],
    ['found nothing to change', 1, 'unchanged'],
  ])('a slow run does not publish over a later one that %s', async (_what, latest, outcome) => {
    await t.sql(`create table dst_rest partition of dst default;
      insert into dst values ('2025-01-01', 1, 1), ('2025-01-01', 2, 1)`);
    const held = gate();
    let reads = 0;
    const pipeline = fromRows(
      async () => (++reads > 1 ? rowsAt(latest) : (await held.opened, rowsAt(2))),
      target,
    );
    const slow = await t.start(pipeline, JAN_1);
    await until(() => reads === 1);
    expect((await t.load(pipeline, JAN_1)).windows[outcome]).toBe(1);
    held.open();
    expect(await slow.result()).toMatchObject({ status: 'completed', windows: { skipped: 1 } });
    expect(await t.dump('dst')).toEqual(dumpAt(latest));
  });
});

describe.each([REWRITE, SWAP])('with %j', (target) => {
  test.each(['before', 'after'])(
    'a connection cut just %s COMMIT leaves one copy, and no stage',
    async (side) => {
      const { DatabaseProxy } = await import('../../chaos/proxy.mjs');
      const proxy = await DatabaseProxy.start(t.url);
      try {
        const cut = proxy.atCommit(side).then((held) => held.cut());
        const summary = await t.through(proxy.url, () =>
          t.load(
            fromRows(() => rowsAt(1), target),
            JAN_1,
          ),
        );
        await cut;
        expect(summary).toMatchObject({ windows: { written: 1 }, rows: 2 });
        expect(await t.dump('dst')).toEqual(dumpAt(1));
        expect(await t.sql(`select relname from pg_class where relname ~ '^stage_'`)).toEqual([]);
      } finally {
        await proxy.close();
      }
    },
  );
});

test('a run fails if the database loses a window that it had committed', async () => {
  const held = gate();
  const run = await t.start(
    fromRows(async ({ start }) => {
      if (start.startsWith('2025-01-03')) await held.opened;
      return [{ day: start, id: 1, v: 1 }];
    }),
    JAN_1_TO_3,
  );
  await until(async () => (await run.progress()).windows.written === 2);
  // What a failover to a standby that was behind does.
  await t.sql(
    `delete from dst where day = '2025-01-02'; delete from _backfill.receipts where label = '2025-01-02'`,
  );
  held.open();
  const summary = await run.result();
  expect(summary).toMatchObject({ status: 'failed', failures: [{ window: '*', code: 'commit_lost' }] });
  expect(await t.value('select status from _backfill.runs where load_id = $1', [summary.loadId])).toBe(
    'failed',
  );
});

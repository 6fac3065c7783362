// The two large-window benchmarks: a backfill of the workload beside DELETE + INSERT.
import assert from 'node:assert/strict';
import { createSource, createTarget, DAYS, query } from './workload.mjs';

const CONCURRENCY = 4;

export async function openOrders(bench, { partitioned }) {
  const { sql, pool } = bench;
  await createSource(sql);
  for (const table of ['baseline', 'backfill']) await createTarget(sql, table, { partitioned });
  await sql('vacuum analyze');
  const worker = await bench.worker([
    {
      name: 'orders',
      window: { column: 'ordered_at', every: 'day' },
      source: { sql: query(':start', ':end') },
      target: { table: 'backfill' },
    },
  ]);

  const backfill = () => worker.run({ pipeline: 'orders', from: DAYS[0], to: DAYS.at(-1) });
  // Straight on the server, so the baseline pays nothing for Temporal.
  const baseline = () => {
    const waiting = [...DAYS];
    const drain = async () => {
      for (let day; (day = waiting.shift());) {
        const [start, end] = [`timestamptz '${day}'`, `(date '${day}' + 1)::timestamptz`];
        await pool.query(`delete from baseline where ordered_at >= ${start} and ordered_at < ${end};
          insert into baseline ${query(start, end)}`);
      }
    };
    return Promise.all(Array.from({ length: CONCURRENCY }, drain));
  };
  await baseline();
  await backfill();

  return {
    stop: worker.stop,
    /** Both reload a source in which every `step`-th row has changed; none with step 0. */
    async compare(step, outcome) {
      const tidy = () => sql('vacuum analyze baseline, backfill');
      const revise = () => step && sql('update revision set edition = edition + 1, step = $1', [step]);
      const figures = await bench.sideBySide({
        'DELETE + INSERT': { before: async () => (await revise(), await tidy()), work: baseline },
        backfill: {
          before: tidy,
          work: backfill,
          async after({ windows }) {
            assert.equal(windows[outcome], DAYS.length);
            const totals = (table) => sql(`select count(*), sum(amount * id) from ${table}`);
            assert.deepEqual(await totals('backfill'), await totals('baseline'));
          },
        },
      });
      const [theirs, ours] = Object.values(figures);
      return { speed: theirs.seconds / ours.seconds, wal: (100 * ours.walMb) / theirs.walMb };
    },
  };
}

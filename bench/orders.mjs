// The workload of the two large-window benchmarks: 12 daily windows of 100,000 rows, and 3 indexes.
import assert from 'node:assert/strict';

const DAYS = Array.from({ length: 12 }, (_, index) => `2025-01-${String(index + 1).padStart(2, '0')}`);
const CONCURRENCY = 4;

/** `edition` stands for a change at the source: it alters the amount of every `step`-th row. */
const query = (start, end) => `
  select ordered_at, id, customer_id, sku, note,
    (amount + case when id % step = 0 then edition else 0 end)::numeric(12, 2) as amount
  from orders, revision where ordered_at >= ${start} and ordered_at < ${end}`;

export async function openOrders(bench, { partitioned }) {
  const { sql, pool } = bench;
  await sql(`
    create table orders as
      select timestamptz '2025-01-01' + i * interval '864 ms' as ordered_at, i::bigint as id,
        (i::bigint * 7919 % 50000)::int as customer_id, 'sku-' || i % 1000 as sku, md5(i::text) as note,
        (i % 9999 / 100.0)::numeric(12, 2) as amount
      from generate_series(0, 1199999) i;
    create index on orders (ordered_at);
    create table revision as select 0 as edition, 1 as step`);
  for (const table of ['baseline', 'backfill']) {
    await sql(`create table ${table} (like orders) ${partitioned ? 'partition by range (ordered_at)' : ''};
      create index on ${table} (ordered_at); create index on ${table} (id); create index on ${table} (customer_id)`);
    for (const [index, day] of partitioned ? DAYS.entries() : []) {
      await sql(
        `create table ${table}_${index} partition of ${table} for values from ('${day}') to (date '${day}' + 1)`,
      );
    }
  }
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

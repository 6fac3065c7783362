// First loads in which every window needs a new partition: 300, and ten times as many.
import assert from 'node:assert/strict';

const SIZES = [300, 3000];
const CONCURRENCY = 4;
const dayOf = (index) => new Date(Date.UTC(2010, 0, 1 + index)).toISOString().slice(0, 10);
const query = (day) => `select ${day}::date as day, id from generate_series(1, 10) id`;

export default async function partitions(bench) {
  const { sql, pool } = bench;
  const worker = await bench.worker([
    {
      name: 'events',
      window: { column: 'day', every: 'day' },
      source: { sql: query(':start') },
      target: { table: 'events' },
    },
  ]);
  const emptyTable = async () => {
    // One transaction cannot lock thousands of partitions.
    for (const { name } of await sql(
      `select inhrelid::regclass::text as name from pg_inherits where inhparent = to_regclass('events')`,
    ))
      await sql(`drop table ${name}`);
    await sql(`drop table if exists events; create table events (day date, id int) partition by range (day)`);
    await sql('vacuum analyze');
  };
  // PostgreSQL reads the bounds of all partitions again after each ATTACH, which no client can avoid.
  const bareSql = (size) => {
    const waiting = Array.from({ length: size }, (_, index) => index);
    const drain = async () => {
      for (let index; (index = waiting.shift()) !== undefined;) {
        const [start, end] = [`'${dayOf(index)}'`, `'${dayOf(index + 1)}'`];
        await pool.query(`create table events_${index} (like events);
          alter table events attach partition events_${index} for values from (${start}) to (${end});
          insert into events ${query(start)}`);
      }
    };
    return Promise.all(Array.from({ length: CONCURRENCY }, drain));
  };
  const backfill = (size) => worker.run({ pipeline: 'events', from: dayOf(0), to: dayOf(size - 1) });
  await emptyTable();
  await backfill(50);

  const added = [];
  for (const size of SIZES) {
    console.log(`  ${size.toLocaleString('en-US')} new partitions`);
    const after = async () => {
      const [{ count }] = await sql(`select count(*) from pg_inherits where inhparent = 'events'::regclass`);
      assert.equal(Number(count), size);
    };
    const { 'bare SQL': floor, backfill: ours } = await bench.sideBySide({
      'bare SQL': { before: emptyTable, work: () => bareSql(size), after },
      backfill: { before: emptyTable, work: () => backfill(size), after },
    });
    added.push((1000 * (ours.seconds - floor.seconds)) / size);
  }
  await worker.stop();
  await emptyTable();
  const growth = added[1] / added[0];
  bench.report(
    `beyond bare SQL, a partition takes ${added.map((ms) => ms.toFixed(1)).join(' ms, then ')} ms among ten times as many: ${growth.toFixed(2)}×`,
    'at most 1.5×',
    growth <= 1.5,
  );
}

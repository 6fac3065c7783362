// Follows docs/runbook.md.
import { tour } from '../tour.mjs';

const TABLES = {
  orders: 'amount',
  daily_revenue: 'revenue',
  monthly_revenue: 'revenue',
  rolling_revenue: 'revenue',
};
const AUDIT = 'audit orders --key order_id --column ordered_at';
const REPAIR =
  'repair orders --key order_id --column ordered_at --drop-load retry-20250128 --load-column load_id --from 2025-01-28 --to 2025-01-28';

await tour(import.meta.url, async ({ say, sql, sqlFile, backfill }) => {
  const totals = async () => {
    const sums = Object.entries(TABLES).map(
      ([table, column]) => `(select sum(${column}) from ${table}) as ${table}`,
    );
    return (await sql(`select ${sums.join(', ')}`))[0];
  };
  const buildRollups = () => backfill('run daily_revenue --from 2025-01 --to 2025-02 --downstream');

  say('Two months of made-up orders, with a daily, a monthly and a 7-day rolling rollup.');
  await sqlFile('schema.sql');
  await buildRollups();
  const before = await totals();

  say('The incident: a retry loads 28 January twice, and the next run carries that into the rollups.');
  await sqlFile('retry.sql');
  await buildRollups();
  const during = await totals();

  say('1. Find the damage.');
  await backfill(AUDIT, 1);
  say('2. See what the repair would remove, then apply it.');
  await backfill(REPAIR);
  await backfill(`${REPAIR} --apply`);
  say('3. Rebuild the windows that read the repaired day, and no others.');
  await backfill('run daily_revenue --only stale --downstream');
  const after = await totals();

  const line = (name, ...figures) => name.padEnd(16) + figures.map((figure) => figure.padStart(14)).join('');
  say(line('total of', 'before', 'incident', 'repaired'));
  for (const table of Object.keys(TABLES))
    console.log(line(table, before[table], during[table], after[table]));
  if (JSON.stringify(after) !== JSON.stringify(before))
    throw new Error('the totals are not those from before');
  say('Every total is what it was before the incident.');
});

import { openOrders } from './orders.mjs';

export default async function plain(bench) {
  const orders = await openOrders(bench, { partitioned: false });
  const { speed, wal } = await orders.compare(100, 'written');
  bench.report(
    `1% changed: ${speed.toFixed(2)}× the speed, with ${wal.toFixed(1)}% of the WAL`,
    '3×',
    speed >= 3,
  );
  await orders.stop();
}

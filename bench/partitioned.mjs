import { openOrders } from './orders.mjs';

export default async function partitioned(bench) {
  const orders = await openOrders(bench, { partitioned: true });
  for (const [what, step, outcome, minSpeed, maxWal] of [
    ['all changed', 1, 'written', 3, 40],
    ['nothing changed', 0, 'unchanged', 10, 2],
  ]) {
    const { speed, wal } = await orders.compare(step, outcome);
    bench.report(`${what}: ${speed.toFixed(2)}× the speed`, `${minSpeed}×`, speed >= minSpeed);
    bench.report(`${what}: ${wal.toFixed(2)}% of the WAL`, `under ${maxWal}%`, wal < maxWal);
  }
  await orders.stop();
}

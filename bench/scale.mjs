import assert from 'node:assert/strict';
import { createReadings, firstHours, readingsPipeline } from './readings.mjs';

const SIZES = [10_000, 100_000];

/** First loads, each into an empty table and an empty ledger, by a fresh worker that has warmed up. */
export default async function scale(bench) {
  const { sql, temporal } = bench;
  await createReadings(bench, SIZES.at(-1));
  const memory = SIZES.map(() => 0);
  let longestHistory = 0;
  let worker;
  const contender = (hours, index) => ({
    async before() {
      worker = await bench.worker([readingsPipeline]);
      await worker.run(firstHours(500));
      await sql('truncate backfill; drop schema _backfill cascade');
    },
    async work() {
      let summary;
      const peak = await worker.peakMemory(async () => (summary = await worker.run(firstHours(hours))));
      memory[index] = Math.max(memory[index], peak);
      return summary;
    },
    async after({ runId, windows, rows }) {
      assert.deepEqual([windows.written, rows], [hours, hours * 10]);
      await worker.stop();
      for await (const { historyLength } of temporal.workflow.list({ query: `WorkflowId = '${runId}'` })) {
        longestHistory = Math.max(longestHistory, historyLength);
      }
    },
  });
  const figures = await bench.sideBySide(
    Object.fromEntries(SIZES.map((hours, index) => [`${hours} windows`, contender(hours, index)])),
  );
  const [small, large] = Object.values(figures).map(({ seconds }) => seconds);
  bench.report(
    `ten times the windows take ${(large / small).toFixed(1)}× the time`,
    'at most 12×',
    large / small <= 12,
  );
  const growth = 100 * (memory[1] / memory[0] - 1);
  bench.report(
    `peak memory ${memory.map((mb) => mb.toFixed(0)).join(' MB, then ')} MB`,
    'flat: under 25% more',
    growth < 25,
  );
  bench.report(
    `the longest history has ${longestHistory} events`,
    'at most 10,000',
    longestHistory > 0 && longestHistory <= 10_000,
  );
}

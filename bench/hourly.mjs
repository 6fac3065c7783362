import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { createReadings, firstHours, readingsPipeline } from './readings.mjs';

const HOURS = 8760;

/** Every window holds rows already, and all of them have changed: the most that a small window can cost. */
export default async function hourly(bench) {
  const { sql, temporal } = bench;
  await createReadings(bench, HOURS);
  await sql('insert into baseline table readings; insert into backfill table readings');
  const worker = await bench.worker([readingsPipeline]);
  const usual = await bench.serve([fileURLToPath(new URL('one-by-one/worker.mjs', import.meta.url))]);
  const oneByOne = (hours) =>
    temporal.workflow.execute('oneByOne', {
      args: [0, hours],
      taskQueue: usual.taskQueue,
      workflowId: randomUUID(),
    });
  await oneByOne(50);
  await worker.run(firstHours(50));

  const figures = await bench.sideBySide({
    'one activity for each window': {
      before: async () => (
        await sql('update revision set edition = edition + 1'),
        await sql('vacuum analyze')
      ),
      work: () => oneByOne(HOURS),
    },
    backfill: {
      before: () => sql('vacuum analyze'),
      work: () => worker.run(firstHours(HOURS)),
      async after({ windows }) {
        assert.equal(windows.written, HOURS);
        assert.deepEqual(
          await sql(
            '(table baseline except all table backfill) union all (table backfill except all table baseline)',
          ),
          [],
        );
      },
    },
  });
  const [theirs, ours] = Object.values(figures).map(({ seconds }) => HOURS / seconds);
  bench.report(
    `${ours.toFixed(0)} windows/s against ${theirs.toFixed(0)}: ${(ours / theirs).toFixed(2)}× the speed`,
    '15×',
    ours / theirs >= 15,
  );
  await Promise.all([worker.stop(), usual.stop()]);
}

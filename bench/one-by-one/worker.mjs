import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import pg from 'pg';
import { readingsQuery } from '../readings.mjs';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });

async function reload(hour) {
  const [start, end] = [hour, hour + 1].map(
    (at) => `timestamptz '${new Date(Date.UTC(2025, 0, 1, at)).toISOString()}'`,
  );
  await pool.query(
    `delete from baseline where at >= ${start} and at < ${end}; insert into baseline ${readingsQuery(start, end)}`,
  );
}

Runtime.install({ logger: new DefaultLogger('ERROR') });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: process.env.BACKFILL_TASK_QUEUE,
  workflowsPath: fileURLToPath(new URL('workflow.mjs', import.meta.url)),
  activities: { reload },
});
console.log('ready');
await worker.run();
process.exit();

// One worker and one pool, for the application's own work and for backfills.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import pg from 'pg';
import { BackfillClient, BackfillPlugin } from 'temporal-backfill';
import { createActivities } from './activities.mjs';
import config from './backfill.config.mjs';

export async function main({ databaseUrl, temporalAddress }) {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const taskQueue = 'shop';
  const pool = new pg.Pool({ connectionString: databaseUrl });
  const connection = await NativeConnection.connect({ address: temporalAddress });
  const client = new Client({ connection });
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: fileURLToPath(new URL('workflows.mjs', import.meta.url)),
    activities: createActivities(pool),
    plugins: [new BackfillPlugin(config, { pool })],
  });

  await worker.runUntil(async () => {
    const workflowId = `onboard-${randomUUID()}`;
    console.log(await client.workflow.execute('onboardCustomer', { taskQueue, workflowId, args: ['acme'] }));

    const backfills = new BackfillClient(client, { taskQueue });
    const { windows } = await backfills.run({
      pipeline: 'customer_revenue',
      from: '2025-01-01',
      to: '2025-01-07',
    });
    console.log(`Run again from the client: ${windows.written} written, ${windows.unchanged} unchanged`);
  });
  await Promise.all([pool.end(), connection.close()]);
}

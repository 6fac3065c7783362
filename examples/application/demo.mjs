import { fileURLToPath } from 'node:url';
import { startLocalPostgres, startLocalTemporal } from '../../dist/local/index.js';
import { tour } from '../tour.mjs';
import { main } from './main.mjs';

const home = fileURLToPath(new URL('.backfill', import.meta.url));

await tour(import.meta.url, async ({ env, say, sqlFile, backfill }) => {
  await sqlFile('schema.sql');
  say("An application's workflow imports made-up orders, and starts a backfill as its child.");
  await main({
    databaseUrl: env.DATABASE_URL ?? (await startLocalPostgres(home, console.error)).url,
    temporalAddress: env.TEMPORAL_ADDRESS ?? (await startLocalTemporal(home, console.error)).address,
  });
  say('The command line reads the same ledger.');
  await backfill('status customer_revenue --to 2025-01');
});

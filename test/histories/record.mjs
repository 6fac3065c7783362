// Records the scenarios that have no history in recorded/ yet. It never replaces one: the old
// recordings stand for the runs that an upgrade will find in flight.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { startTemporalServer } from '../../chaos/temporal-server.mjs';
import { within } from '../../chaos/waiting.mjs';
import { BackfillClient } from '../../dist/index.js';
import { startScratchPostgres } from '../support/scratch-postgres.cjs';
import { parseConfig } from '../../dist/config/project.js';
import { Database } from '../../dist/postgres/database.js';
import { createWorker } from '../../dist/worker.js';
import { SCENARIOS } from './scenarios.mjs';

const RECORDED = fileURLToPath(new URL('recorded', import.meta.url));
const HISTORY_LIMIT = 60;
const EMPTY_TABLES = `drop table if exists daily, further; create table daily (day date, id int); create table further (like daily)`;
// The default identity holds the name of the host.
const PLACE = { namespace: 'default', taskQueue: 'backfill', identity: 'worker' };

Runtime.install({ logger: new DefaultLogger('ERROR') });
mkdirSync(RECORDED, { recursive: true });
const folder = mkdtempSync(join(tmpdir(), 'backfill-histories-'));
const undo = [() => rmSync(folder, { recursive: true })];
try {
  const postgres = await startScratchPostgres();
  undo.push(postgres.remove);
  const { address, client, stop } = await startTemporalServer(folder, HISTORY_LIMIT);
  undo.push(stop);
  const context = { database: Database.open(postgres.url) };
  const connection = await NativeConnection.connect({ address });
  undo.push(() => Promise.all([context.database.close(), connection.close()]));
  const worker = await createWorker(context, { connection, ...PLACE });
  await worker.runUntil(async () => {
    for (const [name, scenario] of Object.entries(SCENARIOS))
      if (!existsSync(join(RECORDED, `${name}.json`))) await record(client, context, name, scenario);
  });
} finally {
  for (const step of undo.reverse()) await step();
}

async function record(client, context, name, { pipelines, input, sql = '', steer, status }) {
  context.project = parseConfig({ pipelines }, folder);
  await context.database.use((db) => db.batch([EMPTY_TABLES, sql]));
  const run = await new BackfillClient(client, PLACE).start({ pipeline: 'daily', ...input }, { id: name });
  const handle = client.workflow.getHandle(name);
  /** The activity that loads the run's nth batch, once a worker has it. */
  const loading = (nth) =>
    within(30_000, async () =>
      (await handle.describe()).raw.pendingActivities.find(
        ({ activityId, lastStartedTime }) => Number(activityId) === nth + 1 && lastStartedTime,
      ),
    );
  await steer?.({ client, run, handle, loading, folder });
  const summary = await run.result();
  assert.equal(summary.status, status, JSON.stringify(summary));
  for (let execution = summary.loadId, part = 1; execution; part++) {
    const history = await client.workflow.getHandle(name, execution).fetchHistory();
    const lines = JSON.parse(historyToJSON(history)).events.map((event) => JSON.stringify(event));
    const file = `${name}${part > 1 ? `-${part}` : ''}.json`;
    writeFileSync(join(RECORDED, file), `{"events":[\n${lines.join(',\n')}\n]}\n`);
    console.log(`${file}: ${lines.length} events`);
    execution = history.events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
  }
}

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NativeConnection } from '@temporalio/worker';
import { BackfillClient } from '../../src/temporal/client';
import { parseConfig } from '../../src/config/project';
import { Database } from '../../src/postgres/database';
import { createWorker } from '../../src/worker';
import { copyDaily, silenceWorkers } from '../support/backfill';
import { until, useDatabase } from '../support/database';

const HISTORY_LIMIT = 15;
const JANUARY = { pipeline: 'copy', from: '2025-01', to: '2025-01', concurrency: 1 };
let folder, server, database, connection, worker, running, client, atHandover;

afterAll(async () => {
  worker.shutdown();
  await running;
  await Promise.all([connection.close(), database.close()]);
  await server.stop();
  rmSync(folder, { recursive: true });
});
const t = useDatabase();

/** A codec sees the state after the workflow has decided to continue as new, and before the server knows of it. */
const codec = {
  decode: async (payloads) => payloads,
  async encode(payloads) {
    if (payloads.some(({ data }) => Buffer.from(data ?? []).includes('"upcoming"')))
      await atHandover.shift()?.();
    return payloads;
  },
};

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'backfill-temporal-'));
  server = await (await import('../../chaos/temporal-server.mjs')).startTemporalServer(folder, HISTORY_LIMIT);
  const project = parseConfig({
    pipelines: [
      copyDaily({}, { checks: { notNull: ['v'] } }),
      copyDaily(
        { table: 'further' },
        { name: 'further', after: 'copy', source: { sql: 'select * from dst where day = :start' } },
      ),
    ],
  });
  database = Database.open(t.url);
  silenceWorkers();
  connection = await NativeConnection.connect({ address: server.address });
  const place = {
    connection,
    namespace: 'default',
    taskQueue: 'queue',
    dataConverter: { payloadCodecs: [codec] },
  };
  worker = await createWorker({ database, project }, place);
  running = worker.run();
  client = new BackfillClient(server.client, place);
});

beforeEach(async () => {
  atHandover = [];
  await t.sql(`create table src as select date '2025-01-01' + v as day, v from generate_series(0, 30) v;
    create table dst (like src); create table further (like src)`);
});

const handleOf = (id) => server.client.workflow.getHandle(id);
const loaded = () => t.value('select count(*)::int from dst');
const hasContinued = async ({ runId, loadId }) => (await handleOf(runId).describe()).runId !== loadId;

test('counts, failures and downstream steps are carried through continue-as-new', async () => {
  await t.sql('update src set v = null where v = 0');
  const summary = await client.run({ ...JANUARY, downstream: true });
  expect(summary).toMatchObject({
    status: 'failed',
    windows: { total: 31, written: 30, failed: 1 },
    failures: [{ window: '2025-01-01', code: 'check_failed' }],
    downstream: [{ windows: { total: 31, written: 30, failed: 1 }, failures: [{ code: 'upstream_failed' }] }],
  });
  expect(await hasContinued(summary)).toBe(true);
  expect(await t.dump('further')).toEqual(await t.dump('(select * from src where v > 0)'));
});

test.each([
  ['a cancel signal', (handle) => handle.signal('cancel'), 'COMPLETED'],
  ["Temporal's own cancel", (handle) => handle.cancel(), 'CANCELLED'],
])('%s at the moment of continue-as-new takes effect', async (id, cancel, closedAs) => {
  let before;
  // At the second handover, so that the cancel also has to find the run under its first execution's id.
  atHandover = [undefined, async () => ((before = await loaded()), cancel(handleOf(id)))];
  const summary = await client.run(JANUARY, { id });
  expect(summary).toMatchObject({
    status: 'cancelled',
    windows: { written: before, cancelled: 31 - before },
  });
  expect((await handleOf(id).describe()).status.name).toBe(closedAs);
  expect([await loaded(), await hasContinued(summary)]).toEqual([before, true]);
});

test('a pause at the moment of continue-as-new takes effect, and lasts until resume', async () => {
  let before;
  atHandover = [async () => ((before = await loaded()), handleOf('paused').signal('pause'))];
  const run = await client.start(JANUARY, { id: 'paused' });
  await until(async () => hasContinued(await run.progress()));
  expect(await run.progress()).toMatchObject({ status: 'paused', windows: { written: before } });
  expect((await handleOf('paused').describe()).raw.pendingActivities).toEqual([]);
  await run.resume();
  expect(await run.result()).toMatchObject({ status: 'completed', windows: { written: 31 } });
});

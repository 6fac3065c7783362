// A program written against the release. It is only compiled, and is never edited to make a test pass.
import type { Client } from '@temporalio/client';
import type { WorkerOptions } from '@temporalio/worker';
import type { Pool } from 'pg';
import {
  BackfillClient,
  BackfillError,
  BackfillPlugin,
  defineConfig,
  type BackfillClientOptions,
  type BackfillConfig,
  type BackfillPluginOptions,
  type BackfillRun,
  type ChangeEvent,
  type FailureCode,
  type FollowOptions,
  type PipelineConfig,
  type RunInput,
  type RunStatus,
  type RunSummary,
  type SourceContext,
  type StartOptions,
  type WindowCounts,
  type WindowFailure,
} from 'temporal-backfill';
import { assertIdempotent, type AssertIdempotentOptions } from 'temporal-backfill/testing';
import { backfill, type RunInput as Input, type RunSummary as Summary } from 'temporal-backfill/workflows';
import { z } from 'zod';

const key = ['day', 'sku'] as const;
const bySql: PipelineConfig = {
  name: 'a',
  window: {
    ...{ column: 'day', every: 'day', timeZone: 'UTC', start: '2025-01-01', delay: '1 hour', lookback: 1 },
    by: { column: 'sku', keys: ['a', 1, 2n] },
  },
  source: { sql: 'select 1', database: 'postgres://', outsideWindow: 'drop' },
  target: {
    ...{ table: 'a', key, latestBy: 'at', loadIdColumn: 'load', undoFor: false },
    ...{ mode: 'overwrite', strategy: 'swap', onEmpty: 'keep' },
  },
  checks: { notNull: key, minRows: 1, maxRowChange: 0.5, sql: { none: 'select from :staged' } },
  after: ['b', { pipeline: 'c', lookback: 1 }, { table: 'd', lookback: 1 }],
  retry: {
    ...{ maximumAttempts: 1, initialInterval: 1, maximumInterval: '1 s', backoffCoefficient: 2 },
    nonRetryableErrorTypes: key,
  },
  timeout: '1 hour',
  throttle: { windowsPerMinute: 1, maxReplicationLag: '1 s' },
  version: 1,
  schedule: '@daily',
  allowNondeterminism: true,
  onChange: ({ pipeline, table, runId, loadId, windows, ranges }: ChangeEvent) =>
    [
      pipeline,
      table,
      runId,
      loadId,
      ...windows,
      ...ranges.map((r) => r.window + r.start + r.end + r.key),
    ].join(),
};
const config: BackfillConfig = defineConfig({
  dataConverter: { payloadConverterPath: 'a', failureConverterPath: 'b', payloadCodecs: [{}] },
  pipelines: [
    bySql,
    {
      name: 'b',
      window: { column: 'id', size: 10, start: 1n, end: { sql: 'select 1' } },
      source: {
        async *rows({ start, end, key, now, random, signal }: SourceContext) {
          yield { id: start + end + key, at: now.getTime() + random(), gone: signal.aborted };
        },
        schema: z.object({ id: z.string() }),
      },
      target: { table: 'b', mode: 'upsert', key: 'id', undoFor: '1 day' },
      after: 'c',
    },
    {
      name: 'c',
      window: { column: 'tenant', keys: { sql: 'select 1' } },
      source: {
        files: '*.csv',
        columns: { a: 'A' },
        waitFor: '1 hour',
        csv: {
          ...{ separator: ';', encoding: 'utf-8', header: key, skip: key, trim: true, nulls: key },
          ...{ quote: false, decimal: ',', dateOrder: 'DMY', dateNumbers: 'seconds' },
        },
      },
      target: { table: 'c', mode: 'append', key: '*' },
    },
  ],
});

export async function main(temporal: Client, pool: Pool): Promise<unknown[]> {
  const plugin = new BackfillPlugin(config, { pool, folder: '.' } satisfies BackfillPluginOptions);
  const worker: WorkerOptions = { taskQueue: plugin.name, plugins: [plugin] };
  const client = new BackfillClient(temporal, { taskQueue: 'q' } satisfies BackfillClientOptions);
  const input: RunInput & Input = {
    ...{
      pipeline: 'a',
      from: '2025',
      to: 7,
      keys: ['a', 1],
      only: ['missing', 'failed', 'stale', 'partial'],
    },
    ...{ concurrency: 1, newestFirst: true, maxFailures: 1, downstream: true, dryRun: false },
  };
  const start: StartOptions = { id: 'x' };
  const follow: FollowOptions = { onProgress: ({ status }) => void status, intervalMs: 1 };
  const run: BackfillRun = client.get((await client.start(input, start)).runId);
  await Promise.all([run.pause(), run.resume(), run.setConcurrency(2)]);
  const range: AssertIdempotentOptions = {
    pipeline: 'a',
    from: 1,
    to: 2,
    keys: 'a',
    database: pool,
    folder: '.',
  };
  const summaries: (RunSummary & Summary)[] = await Promise.all([
    client.run(input, { ...start, ...follow }),
    run.progress(),
    run.result(follow),
    run.cancel(),
    assertIdempotent(config, range),
    assertIdempotent(bySql),
    temporal.workflow.execute(backfill, { args: [input], taskQueue: 'q', workflowId: 'x' }),
  ]);
  const { runId, loadId, pipeline, rows, repeats, dropped, warnings, downstream, ...summary } = summaries[0];
  const { total, written, unchanged, skipped, failed, cancelled, pending }: WindowCounts = summary.windows;
  const statuses: RunStatus[] = [summary.status, 'running', 'paused', 'completed', 'failed', 'cancelled'];
  const own: FailureCode = 'a_code_of_my_own';
  const failure: WindowFailure = { ...summary.failures[0], code: own };
  const error = new BackfillError(own, 'message', { detail: 'rows', retryable: true, cause: failure });
  return [
    [worker, runId, loadId, pipeline, rows, repeats, dropped, warnings, downstream, statuses],
    total + written + unchanged + skipped + failed + cancelled + pending,
    summary.strategies.map(({ strategy, reason, windows }) => strategy + reason + windows),
    [summary.plan?.windows, summary.plan?.strategies, summary.plan?.stagingBytes, summary.plan?.undoBytes],
    [error.code === 'another_code', error.detail?.length, error.retryable, failure.window, failure.message],
  ];
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../chaos/waiting.mjs';

const oneRow = ({ start }) => [{ day: start, id: Number(start.slice(8, 10)) }];
const daily = (rows, rest = {}) => ({
  name: 'daily',
  window: { column: 'day', every: 'day' },
  source: { rows },
  target: { table: 'daily' },
  retry: { initialInterval: '20 ms', maximumAttempts: 2 },
  ...rest,
});
const days = (last, rest = {}) => ({ from: '2025-01-01', to: `2025-01-${String(last).padStart(2, '0')}`, ...rest });
const isDay = ({ start }, day) => Number(start.slice(8, 10)) === day;
const written = (run, count) => within(30_000, async () => (await run.progress()).windows.written >= count);
const awaiting = (run) => within(30_000, async () => (await run.progress()).status === 'awaiting_approval');
const stuckOnSecond = async (ctx) => (isDay(ctx, 2) && (await sleep(60_000, 0, ctx)), oneRow(ctx));
const throwing = () => {
  throw new Error('down');
};
let tripped = false;

/** Each runs on empty tables, after its `sql`. `steer` acts on the live run. `status` is how it must end. */
export const SCENARIOS = {
  plain: { pipelines: [daily(oneRow, { onChange() {} })], input: days(3), status: 'completed' },
  'dry-run': { pipelines: [daily(oneRow)], input: days(3, { dryRun: true }), status: 'completed' },
  'bad-input': { pipelines: [daily(oneRow)], input: days(32), status: 'failed' },
  failed: {
    pipelines: [daily((ctx) => (isDay(ctx, 2) ? throwing() : oneRow(ctx)))],
    input: days(2),
    status: 'failed',
  },
  'max-failures': {
    pipelines: [daily(throwing)],
    input: days(3, { concurrency: 1, maxFailures: 1 }),
    status: 'failed',
  },
  cancelled: {
    pipelines: [daily(stuckOnSecond, { onChange() {} })],
    input: days(2),
    steer: ({ run }) => written(run, 1).then(() => run.cancel()),
    status: 'cancelled',
  },
  'cancelled-by-temporal': {
    pipelines: [daily(stuckOnSecond)],
    input: days(2),
    steer: ({ run, handle }) => written(run, 1).then(() => handle.cancel()),
    status: 'cancelled',
  },
  paused: {
    pipelines: [daily(async (ctx) => (await sleep(1000), oneRow(ctx)))],
    input: days(3, { concurrency: 1 }),
    async steer({ run, loading }) {
      await loading(1);
      await run.pause();
      await written(run, 1);
      await run.setConcurrency(2);
      await run.resume();
    },
    status: 'completed',
  },
  'window-retried-out-of-a-batch': {
    pipelines: [daily((ctx) => (isDay(ctx, 3) && !tripped ? ((tripped = true), throwing()) : oneRow(ctx)))],
    input: days(4, { concurrency: 1 }),
    status: 'completed',
  },
  'batch-retried-singly': {
    pipelines: [daily(async (ctx) => (isDay(ctx, 3) && (await sleep(1500)), oneRow(ctx)))],
    input: days(3, { concurrency: 1 }),
    async steer({ client, run, loading }) {
      const { activityId } = await loading(2);
      await client.activity.fail({ workflowId: run.runId, activityId }, Object.assign(new Error('lost'), { stack: '' }));
    },
    status: 'completed',
  },
  postponed: {
    sql: `alter table daily add primary key (id); insert into daily values ('2025-01-02', 1)`,
    pipelines: [daily(oneRow)],
    input: days(2, { concurrency: 1 }),
    status: 'completed',
  },
  'late-file': {
    pipelines: [daily(undefined, { source: { files: '{yyyy}-{MM}-{dd}.csv', waitFor: '1 minute' } })],
    input: days(1),
    async steer({ run, folder }) {
      await within(30_000, async () => (await run.progress()).warnings.length > 0);
      writeFileSync(join(folder, '2025-01-01.csv'), 'day,id\n2025-01-01,1\n');
    },
    status: 'completed',
  },
  downstream: {
    pipelines: [
      daily(oneRow),
      daily(oneRow, { name: 'further', after: 'daily', target: { table: 'further' } }),
    ],
    input: days(2, { downstream: true }),
    status: 'completed',
  },
    atomic: { pipelines: [daily(oneRow)], input: days(3, { atomic: true }), status: 'completed' },
  approved: {
    pipelines: [daily(oneRow)],
    input: days(2, { review: true }),
    steer: ({ run }) => awaiting(run).then(() => run.approve()),
    status: 'completed',
  },
  'cancelled-in-review': {
    pipelines: [daily(oneRow)],
    input: days(2, { review: true }),
    steer: ({ run }) => awaiting(run).then(() => run.cancel()),
    status: 'cancelled',
  },
    'long-step': {
    pipelines: [daily(undefined, { source: { sql: 'select :start::date as day, 1 as id' } })],
    input: { from: '2024-01-01', to: '2024-09-30' },
    status: 'completed',
  },
  'continued-as-new': {
    pipelines: [daily(oneRow, { throttle: { windowsPerMinute: 300 } })],
    input: days(9, { concurrency: 1 }),
    status: 'completed',
  },
};

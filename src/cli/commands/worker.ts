import type { LogLevel } from '@temporalio/worker';
import { Option } from 'commander';
import { BackfillError } from '../../errors';
import { taskQueueFromEnvironment } from '../../pipeline/task-queue';
import { interruption, perform, type Register } from '../command';
import { EXIT } from '../exit';
import { hostWorker } from '../hosted-worker';
import type { Session } from '../session';
import { configuredTemporal } from '../temporal';

interface Options {
  metrics?: string;
  logLevel: string;
}

export const worker: Register = (program) => {
  const command = program
    .command('worker')
    .description('serve the task queue, until SIGTERM or Ctrl-C')
    .option('--metrics <host:port>', 'serve Prometheus metrics at this address')
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    );
  perform(command, 'DATABASE_URL=postgres://… TEMPORAL_ADDRESS=temporal:7233 backfill worker', execute);
};

async function execute(session: Session, { metrics, logLevel }: Options): Promise<number> {
  await session.project();
  const unset = [
    ...((await session.hasConfiguredDatabase()) ? [] : ['DATABASE_URL']),
    ...(configuredTemporal() ? [] : ['TEMPORAL_ADDRESS']),
  ];
  if (unset.length > 0) {
    throw new BackfillError(
      'bad_config',
      `a worker never falls back to a local server; set ${unset.join(' and ')}, or use backfill dev`,
    );
  }
  const stopped = interruption();
  const taskQueue = taskQueueFromEnvironment();
  // The client reports an absent server more promptly than the worker's own connection.
  await session.client();
  const hosted = await hostWorker(session, {
    taskQueue,
    metrics,
    logLevel: logLevel.toUpperCase() as LogLevel,
  });
  const database = (await session.database()).name;
  session.output.result({ taskQueue, database }, [`Serving task queue ${taskQueue}, writing to ${database}`]);
  await hosted.runUntil(stopped);
  return EXIT.ok;
}

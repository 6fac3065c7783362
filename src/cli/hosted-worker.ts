import type { LogEntry, LogLevel, Worker } from '@temporalio/worker';
import { BackfillError, messageOf } from '../errors';
import type { Session } from './session';
import { temporalUnreachable } from './temporal';

export interface Hosting {
  taskQueue: string;
  /** `off` where the command itself reports on the run. */
  logLevel: LogLevel | 'off';
  /** Where to serve Prometheus metrics. */
  metrics?: string;
}

/** A worker for this process. The SDK is loaded only now, because most commands do without it. */
export async function hostWorker(
  session: Session,
  { taskQueue, logLevel, metrics }: Hosting,
): Promise<Worker> {
  const { DefaultLogger, makeTelemetryFilterString, NativeConnection, Runtime } =
    await import('@temporalio/worker');
  const { createWorker } = await import('../worker.js');
  const context = { project: await session.project(), database: await session.database() };
  const { connection: settings, namespace } = await session.temporal();
  try {
    Runtime.install({
      logger:
        logLevel === 'off'
          ? new DefaultLogger('ERROR', () => undefined)
          : new DefaultLogger(logLevel, writeLog),
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
        metrics: metrics === undefined ? undefined : { prometheus: { bindAddress: metrics } },
      },
      // The command decides what a signal means: `run` must keep its worker until the cancel is through.
      shutdownSignals: [],
    });
  } catch (error) {
    throw new BackfillError(
      'bad_input',
      `cannot serve metrics at ${metrics}: ${messageOf(error)}; give a free address, like 127.0.0.1:9464`,
    );
  }
  const connection = await NativeConnection.connect(settings).catch((error: unknown) =>
    Promise.reject(temporalUnreachable(settings.address, error)),
  );
  return createWorker(context, {
    connection,
    namespace,
    taskQueue,
    dataConverter: await session.dataConverter(),
  });
}

/** One line of JSON for each entry. */
function writeLog({ level, message, meta, timestampNanos }: LogEntry): void {
  const time = new Date(Number(timestampNanos / 1_000_000n)).toISOString();
  const plain = (name: string, value: unknown): unknown =>
    name === 'taskToken'
      ? undefined
      : value instanceof Error
        ? messageOf(value)
        : typeof value === 'bigint'
          ? String(value)
          : value;
  process.stderr.write(`${JSON.stringify({ time, level, message, ...meta }, plain)}\n`);
}

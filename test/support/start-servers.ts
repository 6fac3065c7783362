import { mkdtemp } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLocalTemporal } from '../../src/local';
import { startPostgres } from '../../src/local/postgres';
import { findPostgresPrograms } from '../../src/local/postgres-programs';
import { serverUser } from '../../src/local/command';
import { findTemporalProgram } from '../../src/local/temporal';
import stopServers, { started } from './stop-servers';

/** Jest's global setup: one PostgreSQL and one Temporal for all test files, named in TEST_* variables. */
export default async function startServers(): Promise<void> {
  // No test may reach a developer's own servers.
  for (const name of Object.keys(process.env)) {
    if (/^(DATABASE_URL$|PG|TEMPORAL_|AWS_|BACKFILL_TASK_QUEUE$)/.test(name)) delete process.env[name];
  }
  const guard = join(__dirname, 'loopback-only.cjs');
  for (const file of [guard, join(__dirname, 'short-lived.cjs')])
    process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(file)}`;
  await import(guard);
  // Temporal's server may take more memory, and collect its garbage less often.
  process.env.GOGC ??= '800';
  if (!process.env.TEST_DATABASE_URL || !process.env.TEST_TEMPORAL_ADDRESS) await startInFreshHome();
  // Every Node process would parse these as it starts, and only the installation of the servers needs them.
  delete process.env.NODE_EXTRA_CA_CERTS;

  process.env.TEST_POSTGRES_BIN ||= (await findPostgresPrograms({ user: await serverUser() })) ?? '';
  process.env.TEST_TEMPORAL_BIN ||= (await findTemporalProgram()) ?? '';
}

async function startInFreshHome(): Promise<void> {
  const home = await mkdtemp(join(tmpdir(), 'backfill-test-'));
  started.backfillTestHome = home;
  // Jest skips its teardown when it is interrupted, and the servers would outlive it.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => void stopServers().finally(() => process.exit(128 + constants.signals[signal])));
  }
  const say = (line: string): void => {
    if (!line.startsWith('Starting')) console.error(line);
  };
  const starts = [
    startPostgres(join(home, 'postgres'), say, {
      max_connections: 300,
      fsync: 'off',
      full_page_writes: 'off',
      jit: 'off',
    }),
    startLocalTemporal(home, say),
  ] as const;
  try {
    const [postgres, temporal] = await Promise.all(starts);
    process.env.TEST_DATABASE_URL = postgres.url;
    process.env.TEST_TEMPORAL_ADDRESS = temporal.address;
    process.env.TEST_TEMPORAL_UI = temporal.uiUrl;
  } catch (error) {
    await Promise.allSettled(starts);
    await stopServers();
    throw error;
  }
}

import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, DatabaseError } from 'pg';
import { runCommand, serverUser } from './command';
import { findDaemon, LOOPBACK, startDaemon, type Daemon } from './daemon';
import { readRecord } from './daemon-record';
import {
  accessTo,
  createData,
  DATABASE,
  majorVersionOf,
  readPassword,
  ROLE,
  type PostgresSettings,
} from './postgres-data';
import { obtainPostgresPrograms } from './postgres-programs';

const CANNOT_CONNECT_NOW = '57P03';

/** Starts the PostgreSQL kept in `folder`. `settings` go into postgresql.conf when its data is first created. */
export async function startPostgres(
  folder: string,
  say: (line: string) => void,
  settings: PostgresSettings = {},
): Promise<{ url: string }> {
  const ports = await startDaemon(postgresIn(folder, settings), say);
  return { url: urlOf(folder, ports.sql) };
}

export async function findPostgres(folder: string): Promise<{ url: string } | undefined> {
  const ports = await findDaemon(postgresIn(folder, {}));
  return ports && { url: urlOf(folder, ports.sql) };
}

function postgresIn(folder: string, settings: PostgresSettings): Daemon<'sql'> {
  const data = join(folder, 'data');
  return {
    name: 'PostgreSQL',
    folder,
    portNames: ['sql'],
    // SIGTERM would wait for every client to leave.
    stopSignal: 'SIGINT',
    async prepare(say) {
      const user = await serverUser(data);
      const major = majorVersionOf(folder);
      const programs = await obtainPostgresPrograms({ user, major }, say);
      if (major === undefined) await createData(folder, programs, user, settings);
      // A project that root has copied holds data that root owns.
      if (user && (await stat(data)).uid === 0) {
        await runCommand({ program: 'chown', args: ['-R', `${user.uid}:${user.gid}`, data] });
      }
      await removeStalePidFile(folder);
      const access = await accessTo(data, user);
      return (ports) => ({
        ...access,
        program: join(programs, 'postgres'),
        args: ['-h', LOOPBACK, '-p', String(ports.sql)],
      });
    },
    answers: (ports) => answers(urlOf(folder, ports.sql)),
  };
}

// PostgreSQL takes any process with the old pid, even a zombie, for a running server. The file goes only
// if it names the process that is known to be gone: a server that someone started by hand keeps its claim.
async function removeStalePidFile(folder: string): Promise<void> {
  const file = join(folder, 'data', 'postmaster.pid');
  const text = await readFile(file, 'utf8').catch(() => undefined);
  if (text === '' || Number.parseInt(text ?? '') === readRecord(folder)?.pid) await rm(file, { force: true });
}

async function answers(url: string): Promise<boolean> {
  const client = new Client({ connectionString: url, ssl: false, connectionTimeoutMillis: 5_000 });
  client.on('error', () => undefined);
  try {
    await client.connect();
    return true;
  } catch (error) {
    // Any other refusal, such as too many connections, comes from a server that is up: the caller will meet it.
    if (error instanceof DatabaseError) return error.code !== CANNOT_CONNECT_NOW;
    throw error;
  } finally {
    await client.end();
  }
}

function urlOf(folder: string, port: number): string {
  return `postgresql://${ROLE}:${encodeURIComponent(readPassword(folder))}@${LOOPBACK}:${port}/${DATABASE}`;
}

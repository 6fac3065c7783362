import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { appendFile, chown, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BackfillError } from '../errors';
import { canEnter, OPEN_FOLDER_PATH, runCommand, type Command, type User } from './command';
import { LOOPBACK } from './daemon';

// A role named `backfill` would put a schema of that name first on the default search_path.
export const ROLE = 'postgres';
export const DATABASE = 'backfill';

export type PostgresSettings = Record<string, string | number>;

/** The version of PostgreSQL that wrote the server's data, or nothing while it has none. */
export function majorVersionOf(folder: string): number | undefined {
  const file = join(folder, 'data', 'PG_VERSION');
  return existsSync(file) ? Number.parseInt(readFileSync(file, 'utf8')) : undefined;
}

export function readPassword(folder: string): string {
  const file = join(folder, 'password');
  if (existsSync(file)) return readFileSync(file, 'utf8').trim();
  throw new BackfillError(
    'unreachable',
    `${file} is missing; put it back, or run backfill dev --stop and delete ${folder} to start with an empty database`,
  );
}

/**
 * How the server's user gets to a data folder. Below a private folder such as /root it cannot go by
 * path, so it is handed the folder already open, and no permission has to change.
 */
export async function accessTo(
  data: string,
  user: User | undefined,
): Promise<Pick<Command, 'user' | 'env' | 'openFolder'>> {
  if (!user || (await canEnter(user, data))) return { user, env: { PGDATA: data } };
  if (process.platform === 'linux') return { user, env: { PGDATA: OPEN_FOLDER_PATH }, openFolder: data };
  throw new BackfillError(
    'unreachable',
    `PostgreSQL does not run as root, and no other user can enter ${data}; run this as an ordinary user`,
  );
}

/** Creates the server's data under another name and then renames it, so that an interrupt leaves no half of it. */
export async function createData(
  folder: string,
  programs: string,
  user: User | undefined,
  settings: PostgresSettings,
): Promise<void> {
  const draft = join(folder, 'data.new');
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  await mkdir(draft, { mode: 0o700 });
  if (user) await chown(draft, user.uid, user.gid);
  const access = await accessTo(draft, user);

  const initdb = (locale: string): Promise<string> =>
    runCommand({
      ...access,
      program: join(programs, 'initdb'),
      args: [
        `--username=${ROLE}`,
        '--encoding=UTF8',
        `--locale=${locale}`,
        '--auth-local=reject',
        '--auth-host=scram-sha-256',
        ...(settings.fsync === 'off' ? ['--no-sync'] : []),
      ],
    });
  // Plain C knows the case of ASCII letters only, but it is the one locale that every machine has.
  await initdb(process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8').catch(() => initdb('C'));

  // No Unix socket: its path has a limit of about 100 bytes, and its usual folder is not ours to write.
  const lines = Object.entries({ listen_addresses: LOOPBACK, unix_socket_directories: '', ...settings }).map(
    ([name, value]) => `${name} = '${String(value).replace(/['\\]/g, '$&$&')}'\n`,
  );
  await appendFile(join(draft, 'postgresql.conf'), lines.join(''));

  const password = randomBytes(18).toString('hex');
  await writeFile(join(folder, 'password'), `${password}\n`, { mode: 0o600, flush: true });
  await runCommand(
    {
      ...access,
      program: join(programs, 'postgres'),
      args: ['--single', '-c', 'exit_on_error=on', 'postgres'],
    },
    `alter role ${ROLE} password '${password}'\ncreate database ${DATABASE}\n`,
  );
  await rename(draft, join(folder, 'data'));
}

import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, unreachable } from '../errors';
import { runCommand, type Say, type User } from './command';
import { installedFromConda, installFromConda, onPath, postgresCache, versionsIn } from './install';

const OLDEST_MAJOR = 15;

export interface PostgresNeeds {
  /** Who has to be able to run the programs. */
  user?: User;
  /** The version that wrote the data folder, which no other can open. */
  major?: number;
}

/** The folder of a suitable PostgreSQL's programs, if the machine has one. */
export async function findPostgresPrograms(needs: PostgresNeeds): Promise<string | undefined> {
  const chosen = process.env.BACKFILL_POSTGRES_BIN;
  if (chosen) {
    if (await suits(resolve(chosen), needs)) return resolve(chosen);
    const runner = needs.user ? ` that user ${needs.user.uid} can run (it does not run as root)` : '';
    throw unreachable(
      `BACKFILL_POSTGRES_BIN is ${chosen}, which holds no ${describe(needs)}${runner}; set it to the folder of postgres and initdb, or unset it`,
    );
  }
  for (const folder of candidates()) if (await suits(folder, needs)) return folder;
  return undefined;
}

/** Like `findPostgresPrograms`, but installs PostgreSQL if it is missing. */
export async function obtainPostgresPrograms(needs: PostgresNeeds, say: Say): Promise<string> {
  const present = await findPostgresPrograms(needs);
  if (present) return present;

  const spec = needs.major ? `postgresql=${needs.major}` : `postgresql>=${OLDEST_MAJOR}`;
  const environment = join(postgresCache(), needs.major ? `postgresql-${needs.major}` : 'postgresql');
  await installFromConda(spec, environment, say).catch((error) =>
    say(`Could not install it: ${messageOf(error)}`),
  );
  const installed = await findPostgresPrograms(needs);
  if (installed) return installed;
  throw unreachable(
    `${describe(needs)} is not installed; set DATABASE_URL to a database of your own, or install it with: ${installLine(needs)}`,
  );
}

function candidates(): string[] {
  const installations = [
    ...versionsIn('/usr/lib/postgresql'),
    ...versionsIn('/usr', 'pgsql-'),
    ...['/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew'].flatMap((brew) =>
      versionsIn(join(brew, 'opt'), 'postgresql'),
    ),
    ...versionsIn('/Applications/Postgres.app/Contents/Versions'),
    ...versionsIn('/Library/PostgreSQL'),
    '/usr/local/pgsql',
  ];
  return [
    ...onPath('postgres').flatMap((file) => [dirname(realpathSync(file)), dirname(file)]),
    ...installations.map((folder) => join(folder, 'bin')),
    ...versionsIn('/usr/libexec', 'postgresql'),
    ...installedFromConda(postgresCache(), 'postgresql'),
  ];
}

async function suits(folder: string, { user, major }: PostgresNeeds): Promise<boolean> {
  if (!existsSync(join(folder, 'initdb'))) return false;
  const version = await runCommand({ program: join(folder, 'postgres'), args: ['--version'], user }).catch(
    () => '',
  );
  const found = Number(/\(PostgreSQL\) (\d+)/.exec(version)?.[1]);
  return major ? found === major : found >= OLDEST_MAJOR;
}

function describe({ major }: PostgresNeeds): string {
  return major
    ? `PostgreSQL ${major} (the version of the local data)`
    : `PostgreSQL ${OLDEST_MAJOR} or newer`;
}

function installLine({ major }: PostgresNeeds): string {
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  if (existsSync('/etc/debian_version'))
    return `${sudo}apt-get install postgresql${major ? `-${major}` : ''}`;
  if (existsSync('/etc/redhat-release')) return `${sudo}dnf install postgresql${major ?? ''}-server`;
  if (existsSync('/etc/alpine-release')) return `${sudo}apk add postgresql${major ?? ''}`;
  if (process.platform === 'darwin') return `brew install postgresql@${major ?? 17}`;
  return `conda install -c conda-forge postgresql${major ? `=${major}` : ''}`;
}

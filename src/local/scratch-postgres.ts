import { chmod, chown, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runCommand } from './command';
import { stopDaemon } from './daemon';
import { startPostgres } from './postgres';
import { DATABASE, majorVersionOf, type PostgresSettings } from './postgres-data';
import { obtainPostgresPrograms } from './postgres-programs';
import { canEnter, serverUser } from './server-user';

/** A throw-away server, for tests that need settings of their own or that crash it. */
export interface ScratchPostgres {
  url: string;
  /** An empty folder that the server's user may write, for a base backup or a log. */
  workFolder: string;
  /**
   * Runs one of PostgreSQL's programs as the server's user, in `workFolder`, with PGDATA and the PG*
   * connection variables set to this server. Returns its output. Give `pg_ctl start` a `--log`.
   */
  run(program: string, args: string[]): Promise<string>;
  /** Stops the server if it is running, and starts it again on the same port. */
  restart(): Promise<void>;
  /** Stops the server and deletes its data and `workFolder`. */
  remove(): Promise<void>;
}

export async function startScratchPostgres(settings: PostgresSettings = {}): Promise<ScratchPostgres> {
  const quiet = (): void => undefined;
  const user = await serverUser();
  const parent = !user || (await canEnter(user, tmpdir())) ? tmpdir() : '/tmp';
  const folder = await mkdtemp(join(parent, 'backfill-postgres-'));
  const remove = async (): Promise<void> => {
    await stopDaemon(folder);
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    const workFolder = join(folder, 'work');
    await mkdir(workFolder, { mode: 0o700 });
    if (user) await Promise.all([chmod(folder, 0o711), chown(workFolder, user.uid, user.gid)]);

    const { url } = await startPostgres(folder, quiet, { fsync: 'off', ...settings });
    const programs = await obtainPostgresPrograms({ user, major: majorVersionOf(folder) }, quiet);
    const { hostname, port, username, password } = new URL(url);
    const env = {
      PGDATA: join(folder, 'data'),
      PGHOST: hostname,
      PGPORT: port,
      PGUSER: username,
      PGPASSWORD: password,
      PGDATABASE: DATABASE,
    };
    return {
      url,
      workFolder,
      run: (program, args) =>
        runCommand({ program: join(programs, program), args, cwd: workFolder, env, user }),
      async restart() {
        await stopDaemon(folder);
        await startPostgres(folder, quiet);
      },
      remove,
    };
  } catch (error) {
    await remove();
    throw error;
  }
}

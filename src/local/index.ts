import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf, unreachable } from '../errors';
import type { Say } from './command';
import { stopDaemon } from './daemon';
import { findPostgres, startPostgres, type LocalPostgres } from './postgres';
import { findTemporal, startTemporal, type LocalTemporal } from './temporal';

/** Starts the PostgreSQL that is kept under `home`, unless it runs already. It outlives this process. */
export async function startLocalPostgres(home: string, say: Say): Promise<LocalPostgres> {
  return startPostgres(join(await prepareHome(home), 'postgres'), say);
}

/** Starts the Temporal dev server that is kept under `home`, unless it runs already. It outlives this process. */
export async function startLocalTemporal(home: string, say: Say): Promise<LocalTemporal> {
  return startTemporal(join(await prepareHome(home), 'temporal'), say);
}

/** The servers of `home` that are running. Starts nothing and writes nothing. */
export async function findLocalServers(
  home: string,
): Promise<{ postgres?: LocalPostgres; temporal?: LocalTemporal }> {
  const [postgres, temporal] = await Promise.all([
    findPostgres(join(home, 'postgres')),
    findTemporal(join(home, 'temporal')),
  ]);
  return { ...(postgres && { postgres }), ...(temporal && { temporal }) };
}

/** Stops the servers of `home` and keeps their data. Returns the names of those that were running. */
export async function stopLocalServers(home: string): Promise<string[]> {
  const [postgres, temporal] = await Promise.all([
    stopDaemon(join(home, 'postgres')),
    stopDaemon(join(home, 'temporal')),
  ]);
  return [...(postgres ? ['PostgreSQL'] : []), ...(temporal ? ['Temporal'] : [])];
}

/** Creates the folder that holds the local servers' data, hidden from git. Returns its absolute path. */
async function prepareHome(home: string): Promise<string> {
  if (process.platform === 'win32') {
    throw unreachable(
      'the local servers need Linux, macOS or WSL; set DATABASE_URL and TEMPORAL_ADDRESS to servers of your own',
    );
  }
  const ignoreFile = join(home, '.gitignore');
  try {
    await mkdir(home, { recursive: true });
    if (!existsSync(ignoreFile)) await writeFile(ignoreFile, '*\n');
  } catch (cause) {
    throw unreachable(
      `the local servers cannot keep their data in ${home} (${messageOf(cause)}); make that folder writable`,
      { cause },
    );
  }
  return resolve(home);
}

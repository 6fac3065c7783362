import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify, isAlive } from './process-identity';

const QUIET_WAIT_MS = 5_000;

/**
 * Runs `work` while no other caller, in any process, holds the lock at `path`.
 *
 * The lock is a folder with one file, named after its holder. It is taken by renaming a folder onto it,
 * which succeeds only while it is empty. A dead holder's file is removed by name, so two callers that
 * both find it dead cannot remove each other's lock.
 */
export async function withLock<T>(
  path: string,
  say: (line: string) => void,
  work: () => Promise<T>,
): Promise<T> {
  const ticket = `${process.pid}_${identify(process.pid)?.birth}_${randomUUID()}`;
  let sayAt = Date.now() + QUIET_WAIT_MS;
  while (!(await take(path, ticket))) {
    const holder = await liveHolder(path);
    if (holder === undefined) continue;
    if (Date.now() > sayAt) {
      say(`Waiting for process ${holder}, which holds ${path}`);
      sayAt = Infinity;
    }
    await sleep(50);
  }
  try {
    return await work();
  } finally {
    await rm(join(path, ticket), { force: true });
  }
}

async function take(path: string, ticket: string): Promise<boolean> {
  const claim = `${path}.${randomUUID()}`;
  await mkdir(claim);
  try {
    await writeFile(join(claim, ticket), '');
    await rename(claim, path);
    return true;
  } catch (error) {
    await rm(claim, { recursive: true, force: true });
    if (['ENOTEMPTY', 'EEXIST'].includes((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}

async function liveHolder(path: string): Promise<number | undefined> {
  for (const ticket of await readdir(path)) {
    const [pid, birth = ''] = ticket.split('_');
    if (isAlive({ pid: Number(pid), birth })) return Number(pid);
    await rm(join(path, ticket), { recursive: true, force: true });
  }
  return undefined;
}

import { spawnSync } from 'node:child_process';
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

const recordSchema = z.object({
  pid: z.number(),
  birth: z.string(),
  folderId: z.string(),
  ports: z.record(z.string(), z.int().min(1).max(65_535)),
  stopSignal: z.enum(['SIGINT', 'SIGTERM']),
});

/** What was last started in a server's folder. It stays after a stop, so that the ports are used again. */
export type DaemonRecord = z.infer<typeof recordSchema>;

export function readRecord(folder: string): DaemonRecord | undefined {
  try {
    return recordSchema.parse(JSON.parse(readFileSync(join(folder, 'server.json'), 'utf8')));
  } catch {
    // Never started, or cut short by a power failure, which the server did not survive either.
    return undefined;
  }
}

/** The record of the folder's server, if that very process is alive. */
export function readLiveRecord(folder: string): DaemonRecord | undefined {
  const record = readRecord(folder);
  return record && record.folderId === idOf(folder) && isAlive(record) ? record : undefined;
}

export function writeRecord(folder: string, fields: Omit<DaemonRecord, 'folderId'>): DaemonRecord {
  const record = { ...fields, folderId: idOf(folder) };
  const file = join(folder, 'server.json');
  writeFileSync(`${file}.new`, JSON.stringify(record));
  renameSync(`${file}.new`, file);
  return record;
}

// Keeps a copy of a project from using, or stopping, the servers of the original.
function idOf(folder: string): string {
  const { dev, ino } = statSync(folder, { bigint: true });
  return `${dev}:${ino}`;
}

/** A pid alone proves nothing, as pids are reused. With the moment of its birth it names one process. */
export interface ProcessIdentity {
  pid: number;
  birth: string;
}

/** The identity of the live process that has this pid. A zombie is not live. */
export function identify(pid: number): ProcessIdentity | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  const birth = process.platform === 'linux' ? birthFromProc(pid) : birthFromPs(pid);
  return birth === undefined ? undefined : { pid, birth };
}

export function isAlive({ pid, birth }: ProcessIdentity): boolean {
  const live = identify(pid);
  return live !== undefined && live.birth === birth;
}

function birthFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EPERM', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? ''))
      return undefined;
    throw error;
  }
  // The program's name comes first, in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // The first thread turns zombie while the others may still hold the process's ports and files.
  if ((state === 'Z' || state === 'X') && Number(threads) <= 1) return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}-${ticksSinceBoot}`;
}

function birthFromPs(pid: number): string | undefined {
  const { stdout, error } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  const [state, ...startedAt] = stdout.trim().split(/[\s:]+/);
  return !state || state.startsWith('Z') ? undefined : startedAt.join('-');
}

import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { isAlive } from './process-identity';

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

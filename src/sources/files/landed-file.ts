import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isAbsolute, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { BackfillError, messageOf } from '../../errors';

export const MIB = 1024 * 1024;

/** Characters in one CSV record or JSON object. */
export const MAX_RECORD = 64 * MIB;
/** Levels of nesting in a JSON value. */
export const MAX_DEPTH = 500;
/** A gzip file may expand by this factor, or to `FREE_EXPANSION` bytes if that is more. */
export const MAX_EXPANSION = 250;
export const FREE_EXPANSION = 128 * MIB;
/** A Parquet row group is decoded whole, in memory. */
export const MAX_ROW_GROUP_BYTES = 2048 * MIB;
export const MAX_ROW_GROUP_VALUES = 200_000_000;
export const MAX_PAGE_BYTES = 512 * MIB;

/** A file as it was when it was listed. */
export interface LandedFile {
  path: string;
  /** For messages. */
  name: string;
  size: number;
  modified: number;
  /** Differs after any write, even one that keeps the size and puts the old time back. */
  stamp: string;
}

/** A writer that pauses for less than this is seen to be still at work. */
const QUIET_MS = 1000;

const digests = new LRUCache<string, Promise<string>>({ max: 50_000 });

/** Null for what is not there, or is no regular file. */
export async function findFile(path: string, folder: string): Promise<LandedFile | null> {
  const near = relative(folder, path);
  const name = near.startsWith('..') || isAbsolute(near) ? path : near;
  const found = await stat(path).catch((error: unknown) => ifAbsent(error, name, null));
  if (!found?.isFile()) return null;
  const { size, mtimeMs, ctimeMs, ino } = found;
  return { path, name, size, modified: mtimeMs, stamp: [path, size, mtimeMs, ctimeMs, ino].join(' ') };
}

export function ifAbsent<T>(error: unknown, name: string, absent: T): T {
  if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes((error as NodeJS.ErrnoException).code ?? ''))
    return absent;
  throw unreadable(name, error);
}

export function unreadable(name: string, error: unknown): BackfillError {
  if (error instanceof BackfillError) return error;
  return new BackfillError(
    'source_error',
    `cannot read ${name}: ${messageOf(error)}; check that every worker can read it`,
    { retryable: (error as NodeJS.ErrnoException).code !== 'EACCES' },
  );
}

/** Throws unless the files are still as they were listed, and have been left alone for a moment. */
export async function requireUnchanged(files: readonly LandedFile[], signal: AbortSignal): Promise<void> {
  const now = Date.now();
  // A time far ahead comes from another clock, and says nothing.
  const ages = files.map(({ modified }) => Math.abs(now - modified));
  const youngest = ages.reduce((a, b) => Math.min(a, b), QUIET_MS);
  if (youngest < QUIET_MS)
    await sleep(QUIET_MS - youngest, null, { signal }).catch(() => signal.throwIfAborted());
  for (const { path, name, stamp } of files) {
    if ((await findFile(path, ''))?.stamp === stamp) continue;
    throw new BackfillError(
      'source_error',
      `${name} changed while it was read; have its sender write under another name, and rename the file when it is complete`,
      { retryable: true },
    );
  }
}

/** Of the files' bytes alone, so it is the same for copies on any machine. */
export async function contentDigest(files: readonly LandedFile[]): Promise<string> {
  const each: string[] = [];
  for (const file of files) {
    if (!digests.has(file.stamp)) digests.set(file.stamp, digestFile(file));
    each.push(await digests.get(file.stamp)!);
  }
  return digestOf(each.sort());
}

async function digestFile({ path, name, stamp }: LandedFile): Promise<string> {
  const hash = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: MIB / 4 }))
      hash.update(chunk as Buffer);
  } catch (error) {
    digests.delete(stamp);
    throw unreadable(name, error);
  }
  return hash.digest('hex');
}

/** Ledgers store these, so the recipe must never change. */
export function digestOf(parts: readonly string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 24);
}

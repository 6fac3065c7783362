import { mkdirSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withLock } from '../../src/local/lock';

const folder = mkdtempSync(join(tmpdir(), 'backfill-lock-'));
const quiet = () => undefined;
afterAll(() => rmSync(folder, { recursive: true }));

test('callers that all find a dead holder still enter one at a time', async () => {
  const lock = join(folder, 'abandoned');
  mkdirSync(`${lock}.lock`);
  utimesSync(`${lock}.lock`, 1e9, 1e9);
  let inside = 0;
  const enter = async () => {
    const company = inside++;
    await sleep(5);
    inside--;
    return company;
  };
  expect(await Promise.all(Array.from({ length: 10 }, () => withLock(lock, quiet, enter)))).toEqual(
    Array(10).fill(0),
  );
});

test('work that fails gives the lock back', async () => {
  const lock = join(folder, 'failed');
  await expect(withLock(lock, quiet, () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  expect(await withLock(lock, quiet, async () => 'entered')).toBe('entered');
});

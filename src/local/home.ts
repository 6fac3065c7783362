import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { BackfillError, messageOf } from '../errors';

/** Creates the folder that holds the local servers' data, hidden from git. Returns its absolute path. */
export async function prepareHome(home: string): Promise<string> {
  if (process.platform === 'win32') {
    throw new BackfillError(
      'unreachable',
      'the local servers need Linux, macOS or WSL; set DATABASE_URL and TEMPORAL_ADDRESS to servers of your own',
    );
  }
  const ignoreFile = join(home, '.gitignore');
  try {
    await mkdir(home, { recursive: true });
    if (!existsSync(ignoreFile)) await writeFile(ignoreFile, '*\n');
  } catch (cause) {
    throw new BackfillError(
      'unreachable',
      `the local servers cannot keep their data in ${home} (${messageOf(cause)}); make that folder writable`,
      { cause },
    );
  }
  return resolve(home);
}

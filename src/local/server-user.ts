import { statSync } from 'node:fs';
import { BackfillError } from '../errors';
import { runCommand, type User } from './command';

/** Who runs PostgreSQL, which refuses root. Nothing for an ordinary user, who runs it as themselves. */
export async function serverUser(dataFolder?: string): Promise<User | undefined> {
  if (process.getuid?.() !== 0) return undefined;

  // One `sudo backfill …` must not take a user's data away from them.
  const owner = dataFolder === undefined ? undefined : statSync(dataFolder, { throwIfNoEntry: false });
  if (owner && owner.uid !== 0) return { uid: owner.uid, gid: owner.gid };

  for (const name of ['postgres', 'nobody']) {
    const ids = await runCommand({
      program: '/bin/sh',
      args: ['-c', 'id -u "$0" && id -g "$0"', name],
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    }).catch(() => '');
    const [uid, gid] = ids.trim().split('\n').map(Number);
    if (uid && gid !== undefined) return { uid, gid };
  }
  throw new BackfillError(
    'unreachable',
    'PostgreSQL does not run as root, and there is no user postgres or nobody; add one with: useradd --system postgres',
  );
}

export function canEnter(user: User, folder: string): Promise<boolean> {
  return runCommand({ program: '/bin/sh', args: ['-c', 'cd "$0"', folder], user }).then(
    () => true,
    () => false,
  );
}

import { spawn, type ChildProcess, type IOType } from 'node:child_process';
import { closeSync, openSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { unreachable } from '../errors';

/** Where a command on Linux finds its `openFolder`. */
export const OPEN_FOLDER_PATH = '/proc/self/fd/3';

// A server outlives the command that started it and may belong to another user, so it gets no secrets,
// and none of the PG* and TEMPORAL_* variables that would redirect it.
const INHERITED_VARIABLES = ['PATH', 'HOME', 'LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH'];

/** Tells the user what is taking time. */
export type Say = (line: string) => void;

export interface User {
  uid: number;
  gid: number;
}

export interface Command {
  program: string;
  args: string[];
  /** Default: `/`, which every user can enter. */
  cwd?: string;
  /** Added to a minimal environment. */
  env?: NodeJS.ProcessEnv;
  /** Default: this process's user. */
  user?: User;
  /** A folder to hand over already open, for a user who may not enter its parents. */
  openFolder?: string;
}

export function spawnCommand(command: Command, stdio: (IOType | number)[], detached = false): ChildProcess {
  const inherited = Object.fromEntries(INHERITED_VARIABLES.map((name) => [name, process.env[name]]));
  const handedOver = command.openFolder === undefined ? [] : [openSync(command.openFolder, 'r')];
  try {
    return spawn(command.program, command.args, {
      ...command.user,
      cwd: command.cwd ?? '/',
      env: { ...inherited, LC_ALL: 'C', ...command.env },
      stdio: [...stdio, ...handedOver],
      detached,
    });
  } finally {
    for (const descriptor of handedOver) closeSync(descriptor);
  }
}

/** Runs a command to its end and returns its standard output. A failure carries the last lines it printed. */
export function runCommand(command: Command, input = ''): Promise<string> {
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void =>
      reject(unreachable(`${basename(command.program)} failed: ${reason}`));
    const child = spawnCommand(command, ['pipe', 'pipe', 'pipe']);
    let [stdout, stderr] = ['', ''];
    child.stdout?.setEncoding('utf8').on('data', (text: string) => (stdout += text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    // A program may exit without reading; its exit status tells what happened.
    child.stdin?.on('error', () => undefined).end(input);
    child.once('error', (error) => fail(error.message));
    child.once('close', (status, signal) => {
      if (status === 0) resolve(stdout);
      else fail(lastLines(stderr || stdout) || `it ended with ${signal ?? status}`);
    });
  });
}

export function lastLines(output: string): string {
  return output.trim().split('\n').slice(-6).join('\n');
}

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
  throw unreachable(
    'PostgreSQL does not run as root, and there is no user postgres or nobody; add one with: useradd --system postgres',
  );
}

export function canEnter(user: User, folder: string): Promise<boolean> {
  return runCommand({ program: '/bin/sh', args: ['-c', 'cd "$0"', folder], user }).then(
    () => true,
    () => false,
  );
}

import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, renameSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkPort } from 'get-port-please';
import { BackfillError, messageOf, unreachable } from '../errors';
import { lastLines, spawnCommand, type Command, type Say } from './command';
import {
  identify,
  isAlive,
  readLiveRecord,
  readRecord,
  writeRecord,
  type DaemonRecord,
} from './daemon-record';
import { withLock } from './lock';

const START_ATTEMPTS = 4;
const ANSWER_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 30_000;

/** A server that runs detached, with its record, log and lock in one folder. */
export interface Daemon<Port extends string> {
  name: string;
  folder: string;
  portNames: Port[];
  stopSignal: DaemonRecord['stopSignal'];
  /** Gets the program and its data ready. Called under the lock, and only while the server is down. */
  prepare(say: Say): Promise<(ports: Record<Port, number>) => Command>;
  /** False, or a throw that gives the reason, while the server cannot serve yet. */
  answers(ports: Record<Port, number>): Promise<boolean>;
}

/** The server's ports once it answers, or nothing if it is not running. */
export async function findDaemon<Port extends string>(
  daemon: Daemon<Port>,
): Promise<Record<Port, number> | undefined> {
  const record = readLiveRecord(daemon.folder);
  return record && awaitAnswer(daemon, record);
}

/** Starts the server unless it is running, and returns its ports once it answers. */
export async function startDaemon<Port extends string>(
  daemon: Daemon<Port>,
  say: Say,
): Promise<Record<Port, number>> {
  await mkdir(daemon.folder, { recursive: true, mode: 0o700 });
  return withLock(join(daemon.folder, 'lock'), say, async () => {
    const running = await findDaemon(daemon);
    if (running) return running;

    say(`Starting a local ${daemon.name} in ${daemon.folder}`);
    const commandFor = await daemon.prepare(say);
    // A port can be taken between the check and the start, and a killed server's children take a moment to go.
    for (let attempt = 0; attempt < START_ATTEMPTS; attempt++) {
      await sleep(attempt * 500);
      const ports = await choosePorts(daemon);
      const answered = await awaitAnswer(daemon, await launch(daemon, commandFor(ports), ports));
      if (answered) return answered;
    }
    const log = logOf(daemon.folder);
    throw unreachable(
      `the local ${daemon.name} exited as it started; ${log} ends with:\n${lastLines(readFileSync(log, 'utf8'))}`,
    );
  });
}

/** Stops the folder's server and waits until it is gone. Returns whether it was running. */
export async function stopDaemon(folder: string): Promise<boolean> {
  if (!existsSync(folder)) return false;
  return withLock(
    join(folder, 'lock'),
    () => undefined,
    async () => {
      const record = readLiveRecord(folder);
      if (!record) return false;
      if ((await endWith(record, record.stopSignal)) || (await endWith(record, 'SIGKILL'))) return true;
      throw unreachable(`process ${record.pid} does not stop; see ${logOf(folder)}`);
    },
  );
}

async function choosePorts<Port extends string>(daemon: Daemon<Port>): Promise<Record<Port, number>> {
  const previous = readRecord(daemon.folder)?.ports;
  const ports: Record<string, number> = {};
  for (const name of daemon.portNames) ports[name] = await freePort(previous?.[name], Object.values(ports));
  return ports;
}

async function launch<Port extends string>(
  { folder, stopSignal }: Daemon<Port>,
  command: Command,
  ports: Record<Port, number>,
): Promise<DaemonRecord> {
  const logFile = logOf(folder);
  if (existsSync(logFile)) renameSync(logFile, `${logFile}.old`);
  const log = openSync(logFile, 'a', 0o600);
  try {
    // A session of its own keeps the terminal's Ctrl-C and hang-up from reaching the server.
    const child = spawnCommand(command, ['ignore', log, log], true);
    if (child.pid === undefined) {
      const [cause] = (await once(child, 'error')) as unknown[];
      throw unreachable(`${command.program} cannot be run: ${messageOf(cause)}`, {
        cause,
      });
    }
    child.unref();
    // Recorded before any wait: if this process is interrupted, the next one adopts the server.
    return writeRecord(folder, {
      pid: child.pid,
      birth: identify(child.pid)?.birth ?? '',
      ports,
      stopSignal,
    });
  } finally {
    closeSync(log);
  }
}

async function awaitAnswer<Port extends string>(
  daemon: Daemon<Port>,
  record: DaemonRecord,
): Promise<Record<Port, number> | undefined> {
  const ports: Record<string, number> = record.ports;
  const deadline = Date.now() + ANSWER_TIMEOUT_MS;
  let reason = 'it is not ready';
  while (isAlive(record)) {
    try {
      if (await daemon.answers(ports)) return ports;
    } catch (error) {
      if (error instanceof BackfillError) throw error;
      reason = messageOf(error);
    }
    if (Date.now() > deadline) {
      throw unreachable(
        `the local ${daemon.name} is running but does not answer (${reason}); see ${logOf(daemon.folder)}, or stop it with: backfill dev --stop`,
      );
    }
    await sleep(50);
  }
  return undefined;
}

async function endWith(record: DaemonRecord, signal: NodeJS.Signals): Promise<boolean> {
  try {
    process.kill(record.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while (isAlive(record) && Date.now() < deadline) await sleep(25);
  return !isAlive(record);
}

function logOf(folder: string): string {
  return join(folder, 'server.log');
}

export const LOOPBACK = '127.0.0.1';

// Below the range that outgoing connections draw from, so a stopped server's port tends to stay free.
// Never 5432 or 7233: other programs connect to those by default, and the user's own servers want them.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;

/** A loopback port that nothing listens on: `preferred` if it is free, and never one of `taken`. */
export async function freePort(preferred?: number, taken: number[] = []): Promise<number> {
  let port = preferred ?? randomInt(FIRST_PORT, LAST_PORT);
  for (let tries = 0; tries < 200; tries++) {
    if (!taken.includes(port) && (await checkPort(port, LOOPBACK))) return port;
    port = randomInt(FIRST_PORT, LAST_PORT);
  }
  throw unreachable(
    `no port of ${LOOPBACK} can be opened for a local server; set DATABASE_URL and TEMPORAL_ADDRESS to servers of your own`,
  );
}

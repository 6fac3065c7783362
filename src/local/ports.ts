import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { BackfillError } from '../errors';

export const LOOPBACK = '127.0.0.1';

// Below the range that outgoing connections draw from, so a stopped server's port tends to stay free.
// Never 5432 or 7233: other programs connect to those by default, and the user's own servers want them.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;

/** A loopback port that nothing listens on: `preferred` if it is free, and never one of `taken`. */
export async function freePort(preferred?: number, taken: number[] = []): Promise<number> {
  let port = preferred ?? randomInt(FIRST_PORT, LAST_PORT);
  for (let tries = 0; tries < 200; tries++) {
    if (!taken.includes(port) && (await isFree(port))) return port;
    port = randomInt(FIRST_PORT, LAST_PORT);
  }
  throw new BackfillError(
    'unreachable',
    `no port of ${LOOPBACK} can be opened for a local server; set DATABASE_URL and TEMPORAL_ADDRESS to servers of your own`,
  );
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer((socket) => socket.destroy());
    probe.once('error', () => resolve(false));
    probe.listen(port, LOOPBACK, () => probe.close(() => resolve(true)));
  });
}

import { lock } from 'proper-lockfile';
import type { Say } from './command';

const QUIET_WAIT_MS = 5_000;
/** A holder that has not touched its lock for this long is taken for dead. */
const STALE_MS = 10_000;

/** Callers in one process go in turn, since two that break a stale lock at once could both get it. */
const turns = new Map<string, Promise<unknown>>();

/** Runs `work` while no other caller, in any process, holds the lock at `path`. */
export function withLock<T>(path: string, say: Say, work: () => Promise<T>): Promise<T> {
  const locked = async (): Promise<T> => {
    const notice = setTimeout(
      () => say(`Waiting for another process, which holds ${path}.lock`),
      QUIET_WAIT_MS,
    );
    const retries = { retries: 36_000, factor: 1, minTimeout: 50 };
    const release = await lock(path, {
      realpath: false,
      stale: STALE_MS,
      retries,
      onCompromised: () => undefined,
    }).finally(() => clearTimeout(notice));
    return work().finally(() => release().catch(() => undefined));
  };
  const turn = (turns.get(path) ?? Promise.resolve()).then(locked, locked);
  turns.set(path, turn);
  return turn;
}

import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy. Gives nothing if the time runs out first. */
export async function within(timeoutMs, probe) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  return undefined;
}

/** Repeats a call through a server's outage. */
export async function persistently(call, timeoutMs = 180_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(250)) {
    try {
      return await call();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

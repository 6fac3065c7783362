import { rm } from 'node:fs/promises';
import { stopLocalServers } from '../../src/local';

/** Not an environment variable: a jest started by a test would inherit it and stop these servers. */
export const started = globalThis as { backfillTestHome?: string };

/** Jest's global teardown. It leaves servers that the setup did not start. */
export default async function stopServers(): Promise<void> {
  const home = started.backfillTestHome;
  if (home === undefined) return;
  await stopLocalServers(home);
  await rm(home, { recursive: true, force: true, maxRetries: 5 });
  // In watch mode the setup runs again, and must not take these for servers that it was given.
  delete process.env.TEST_DATABASE_URL;
  delete process.env.TEST_TEMPORAL_ADDRESS;
}

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where installed programs are kept, for all of this user's projects. */
export function userCache(): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'temporal-backfill');
}

/** Root's PostgreSQL is run by another user, who cannot enter root's home. */
export function postgresCache(): string {
  return process.getuid?.() === 0 ? '/var/cache/temporal-backfill' : userCache();
}

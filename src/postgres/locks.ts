import { literal } from './sql';

/**
 * A call that takes an advisory lock until the transaction ends. Workers of different releases
 * meet at these locks, so a name, once used, keeps its meaning.
 */
export function advisoryLock(name: string, mode: 'shared' | 'exclusive'): string {
  return `pg_advisory_xact_lock${mode === 'shared' ? '_shared' : ''}(hashtextextended(${literal(`backfill ${name}`)}, 0))`;
}

/** Frees the locks of a frozen client. Belongs before any lock that others will wait for. */
export const LIMIT_IDLE_TIME = `set local idle_in_transaction_session_timeout = '15s'`;

import { escapeIdentifier, escapeLiteral } from 'pg';
import { badInput } from '../errors';

/** The one place that quotes identifiers. Several parts make a qualified name. */
export function identifier(...parts: string[]): string {
  return parts.map(escapeIdentifier).join('.');
}

/** A value as SQL text, for the places that take no bound parameter: DDL, COPY and statement batches. */
export function literal(value: string | null): string {
  if (value?.includes('\0')) throw badInput('PostgreSQL cannot hold the character U+0000; remove it');
  return value === null ? 'null' : escapeLiteral(value);
}

/** All of the conditions; `true` for none. */
export function allOf(conditions: readonly string[]): string {
  return conditions.length === 0 ? 'true' : conditions.map((condition) => `(${condition})`).join(' and ');
}

/**
 * A call that takes an advisory lock until the transaction ends. Workers of different releases
 * meet at these locks, so a name, once used, keeps its meaning.
 */
export function advisoryLock(name: string, mode: 'shared' | 'exclusive'): string {
  return `pg_advisory_xact_lock${mode === 'shared' ? '_shared' : ''}(${advisoryKey(name)})`;
}

export function advisoryKey(name: string): string {
  return `hashtextextended(${literal(`backfill ${name}`)}, 0)`;
}

/** Frees the locks of a frozen client. Belongs before any lock that others will wait for. */
export const LIMIT_IDLE_TIME = `set local idle_in_transaction_session_timeout = '15s'`;

import type { DatabaseError } from 'pg';
import { BackfillError, messageOf, unreachable } from '../errors';

export const LOCK_NOT_AVAILABLE = '55P03';
export const DEADLOCK = '40P01';
export const UNIQUE_VIOLATION = '23505';

export const OUT_OF_LOCKS = '53200';
export const READ_ONLY = '25006';

const SERVER_AWAY = /^(08|57P0[123]|53300|25P03)/;
const TURNED_AWAY = /^(28|3D000)/;
const UNTRUSTED = /CERT|^UNABLE_TO_VERIFY/;
const TRANSIENT = /^(40|53|55P03|55006|57014|58)/;
/** Classes whose messages name objects. In the others, a message may quote a row's values. */
const NAMES_ONLY = /^(0A|08|21|23|25|28|2B|3D|3F|40|42|53|54|55|57|58)/;

/** The server has no code for these, and does not translate them. */
const CATALOG_RACE =
  /^(could not open relation with OID|cache lookup failed for|tuple concurrently|missing relpartbound)/;

/** What the server said, if `error` came from it. */
export function serverError(error: unknown): DatabaseError | undefined {
  const cause = error instanceof BackfillError ? error.cause : error;
  if (cause instanceof BackfillError) return serverError(cause);
  return typeof cause === 'object' && cause !== null && 'severity' in cause
    ? (cause as DatabaseError)
    : undefined;
}

export function sqlState(error: unknown): string {
  return serverError(error)?.code ?? '';
}

/** Whether another session dropped or altered an object while this one read its definition. */
export function isCatalogRace(error: unknown): boolean {
  const cause = serverError(error);
  return cause?.code === 'XX000' && CATALOG_RACE.test(cause.message);
}

/** Turns whatever the driver threw into the package's error, with row values kept out of the message. */
export function fromDriver(cause: unknown, database: string): BackfillError {
  if (cause instanceof BackfillError) return cause;
  const error = serverError(cause);
  const state = error?.code ?? '';
  if (state === READ_ONLY) {
    // As `unreachable`, its connection is dropped: after a failover a new one leads to the new primary.
    return unreachable(
      `the database ${database} is read-only just now (SQLSTATE ${state}); wait for its failover to end, or connect to the primary`,
      { cause, retryable: true },
    );
  }
  if (!error && UNTRUSTED.test(String((cause as NodeJS.ErrnoException | undefined)?.code))) {
    return unreachable(
      `cannot trust the certificate of the database ${database}: ${messageOf(cause)}; unlike psql, sslmode=require checks it here, so add sslrootcert=FILE with the server's CA to the URL, or write sslmode=no-verify to encrypt without the check`,
      { cause },
    );
  }
  if (!error || SERVER_AWAY.test(state) || TURNED_AWAY.test(state)) {
    return unreachable(
      `cannot reach the database ${database}: ${messageOf(cause)}; check that it is up and that its address and credentials are right`,
      { cause, retryable: !TURNED_AWAY.test(state) },
    );
  }
  const code =
    state === UNIQUE_VIOLATION ? 'duplicate_key' : state.startsWith('23') ? 'bad_row' : 'sql_error';
  const namesOnly = NAMES_ONLY.test(state) || isCatalogRace(error);
  const hint = namesOnly && error.hint ? `. ${error.hint}` : '';
  const detail = [namesOnly ? undefined : error.message, error.detail, error.where]
    .filter(Boolean)
    .join('\n');
  return new BackfillError(
    code,
    `${namesOnly ? error.message : withoutValues(error)} (SQLSTATE ${state})${hint}`,
    {
      cause,
      detail: detail || undefined,
      retryable: TRANSIENT.test(state) || isCatalogRace(error),
    },
  );
}

export function isReadOnlyServer(error: unknown): boolean {
  return error instanceof BackfillError && error.code === 'unreachable' && sqlState(error) === READ_ONLY;
}

/** Where we made the transaction read-only, a refused write is the SQL's fault and not the server's. */
export function blameWriter(error: unknown): unknown {
  if (sqlState(error) !== READ_ONLY) return error;
  const cause = serverError(error)!;
  return new BackfillError('sql_error', `${cause.message} (SQLSTATE ${READ_ONLY})`, {
    cause,
    detail: cause.where,
  });
}

/** Adds the line of `sql` at which the server's error points, if it points at one. */
export function withLine(error: unknown, sql: string, subject: string): unknown {
  const position = Number(serverError(error)?.position);
  if (!position || !(error instanceof BackfillError)) return error;
  const line = [...sql]
    .slice(0, position - 1)
    .join('')
    .split('\n').length;
  const { code, message, cause, detail, retryable } = error;
  return new BackfillError(code, `${subject}, line ${line}: ${message}`, { cause, detail, retryable });
}

function withoutValues({ code, message, routine }: DatabaseError): string {
  // Data exceptions follow a template that quotes the value. RAISE may say anything.
  if (!code?.startsWith('22') || routine === 'exec_stmt_raise') return 'the database raised an error';
  return message.replace(/["«»„“].*["«»“”]/s, '"…"').replace(/(?<![(\w,])\d[\w.:-]*/g, '…');
}

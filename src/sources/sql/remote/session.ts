import { randomUUID } from 'node:crypto';
import { BackfillError } from '../../../errors';
import type { Connection } from '../../../postgres/connection';
import { Database } from '../../../postgres/database';
import { transaction } from '../../../postgres/transaction';
import type { Reading } from '../../source';
import { awaitReplay } from './standby';

export interface RemoteOptions {
  /** First wait until a standby of the target has all that the target has committed. */
  fresh?: boolean;
  snapshot?: string;
}

/**
 * Runs `work` in a read-only snapshot of another database, on a connection that ends with it.
 * When the reading's own connection is lost or given up, so is this one, and its query.
 */
export async function readRemotely<T>(
  url: string,
  reading: Reading,
  { fresh, snapshot }: RemoteOptions,
  work: (remote: Reading) => Promise<T>,
): Promise<T> {
  const { db: target, grid } = reading;
  const database = open(url);
  const tag = `backfill source ${randomUUID()}`;
  let connected: Connection | undefined;
  const cut = (): void => connected?.abort(target.signal.reason);
  target.signal.addEventListener('abort', cut);
  try {
    return await database.useUnpooled(async (db) => {
      connected = db;
      if (target.signal.aborted) cut();
      if (fresh) await awaitReplay(db, target);
      const options = { timeZone: grid.timeZone, tag, repeatableRead: true, readOnly: true, snapshot };
      return transaction(db, options, () => work({ ...reading, db }));
    });
  } catch (error) {
    // Closing our socket does not end a query on every server, nor behind every pooler.
    if (connected?.signal.aborted)
      await database.useUnpooled((db) => terminate(db, tag)).catch(() => undefined);
    throw blameSource(error, database, target);
  } finally {
    target.signal.removeEventListener('abort', cut);
    await database.close();
  }
}

function open(url: string): Database {
  try {
    return Database.open(url);
  } catch {
    // The cause may quote the URL.
  }
  throw new BackfillError(
    'bad_config',
    'source.database is not a valid URL; write postgres://user:password@host:5432/database, with special characters percent-encoded',
  );
}

function terminate(db: Connection, tag: string): Promise<number> {
  return db.execute('select pg_terminate_backend(pid) from pg_stat_activity where application_name = $1', [
    tag,
  ]);
}

/** `unreachable` means the target, whose connection would be thrown away for it. */
function blameSource(error: unknown, source: Database, target: Connection): unknown {
  const isAway = error instanceof BackfillError && error.code === 'unreachable';
  if (!isAway || target.signal.aborted || !error.message.includes(source.name)) return error;
  return new BackfillError('source_error', `source.database: ${error.message}`, {
    retryable: error.retryable,
  });
}

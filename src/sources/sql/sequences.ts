import type { QueryResult } from 'pg';
import { BackfillError } from '../../errors';
import type { Connection } from '../../postgres/connection';
import { READ_ONLY, sqlState } from '../../postgres/errors';
import { readOnly } from '../../postgres/transaction';

/** Every write leaves a lock that is stronger than a reader's. */
const WRITE_LOCKS = `
  select relation::regclass::text as name, mode from pg_locks l join pg_class c on c.oid = l.relation
  where pid = pg_backend_pid() and mode <> 'AccessShareLock' and relkind not in ('S', 'i', 'I') and relpersistence <> 't'`;

/** Like `readOnly`, but lets the statement call `nextval`, which PostgreSQL counts as a write. */
export async function readOnlyButSequences(db: Connection, statement: string): Promise<QueryResult> {
  await db.execute('savepoint sequences');
  try {
    return await readOnly(db, statement);
  } catch (error) {
    if (sqlState(error) !== READ_ONLY) throw error;
  }
  const [, before, result, after] = await db.batch([
    'rollback to sequences',
    WRITE_LOCKS,
    statement,
    WRITE_LOCKS,
  ]);
  const held = before!.rows.map((lock) => JSON.stringify(lock));
  const written = (after!.rows as { name: string }[]).find((lock) => !held.includes(JSON.stringify(lock)));
  if (!written) return result!;
  throw new BackfillError(
    'sql_error',
    `source.sql writes to or locks ${written.name}, through a function; a source may only read`,
  );
}

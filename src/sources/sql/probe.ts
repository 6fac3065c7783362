import type { Connection } from '../../postgres/connection';
import { sqlState } from '../../postgres/errors';

/** Has the server analyse a query without running it. Returns the SQLSTATE of its objection, if it has one. */
export async function objectionTo(db: Connection, query: string): Promise<string | undefined> {
  const leave = ['rollback to probe', 'release probe'];
  try {
    await db.batch([
      'savepoint probe',
      'set local transaction_read_only = on',
      `select from ${query} probe limit 0`,
      ...leave,
    ]);
    return undefined;
  } catch (error) {
    // A timeout or a lost connection says nothing about the query.
    if (!/^(0A|22|3F|42)/.test(sqlState(error))) throw error;
    await db.batch(leave);
    return sqlState(error);
  }
}

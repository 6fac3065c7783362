import { to as copyTo } from 'pg-copy-streams';
import type { Connection } from './connection';
import { fromDriver } from './errors';

/**
 * Streams the rows of `query` into `table` on another connection, with back-pressure, and returns
 * their number. Values travel as PostgreSQL's own text. A failure leaves `from` aborted, since it
 * may be stuck in the middle of its COPY.
 */
export async function copyBetween(
  from: Connection,
  query: string,
  to: Connection,
  table: string,
): Promise<number> {
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      // The driver may report the end of the connection after the reader has left.
      yield* from.client.query(copyTo(`copy (${query}) to stdout`)).on('error', () => undefined);
    } catch (error) {
      throw fromDriver(error, from.name);
    }
  }
  try {
    return await from.guard(() => to.copyIn(`copy ${table} from stdin`, chunks()));
  } catch (error) {
    from.abort(error);
    throw error;
  }
}

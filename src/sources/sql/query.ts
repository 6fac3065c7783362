import type { Connection } from '../../postgres/connection';
import { readOnly } from '../../postgres/transaction';
import { SqlTemplate } from './template';

/** The first column of a query from the config, as text. Call it inside a transaction. */
export async function queryValues(db: Connection, sql: string, subject: string): Promise<(string | null)[]> {
  const query = (await SqlTemplate.parse(sql, subject, [])).render(() => '');
  const { rows } = await readOnly(db, `select value::text from ${query} answer(value)`);
  return (rows as { value: string | null }[]).map(({ value }) => value);
}

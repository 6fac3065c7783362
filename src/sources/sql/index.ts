import type { Pipeline } from '../../pipeline/schema';
import type { SqlSourceSettings } from '../../pipeline/source-schema';
import { RemoteSource } from './remote/remote-source';
import { SourceQuery } from './source-query';
import { SqlSource } from './sql-source';

export function openSqlSource(
  { sql, database }: SqlSourceSettings,
  { allowNondeterminism }: Pipeline,
): SqlSource | RemoteSource {
  const query = new SourceQuery(sql);
  return database === undefined
    ? new SqlSource(query, allowNondeterminism)
    : new RemoteSource(query, allowNondeterminism, database);
}

import type { Pipeline } from '../../pipeline/schema';
import type { SqlSourceSettings } from '../../pipeline/source-schema';
import type { Source } from '../source';
import { SqlSource } from './sql-source';

export function openSqlSource(settings: SqlSourceSettings, _pipeline: Pipeline): Source {
  return new SqlSource(settings);
}

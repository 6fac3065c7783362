import type { Pipeline } from '../pipeline/schema';
import { FunctionSource } from './function/function-source';
import type { Source } from './source';
import { openSqlSource } from './sql';

export function openSource(pipeline: Pipeline): Source {
  const { source } = pipeline;
  if ('rows' in source) return new FunctionSource(source, pipeline.retry.nonRetryableErrorTypes);
  return openSqlSource(source, pipeline);
}

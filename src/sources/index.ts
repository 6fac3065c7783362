import type { Pipeline } from '../pipeline/schema';
import { FileSource } from './files/file-source';
import { FunctionSource } from './function/function-source';
import type { Source } from './source';
import { openSqlSource } from './sql';

export function openSource(pipeline: Pipeline): Source {
  const { source } = pipeline;
  if ('rows' in source) return new FunctionSource(source, pipeline.retry.nonRetryableErrorTypes);
  if ('files' in source) return new FileSource(source, pipeline.folder);
  return openSqlSource(source, pipeline);
}

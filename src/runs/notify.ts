import { BackfillError, messageOf } from '../errors';
import { markNotified, readUnnotified, readWrittenWindows } from '../ledger/notifications';
import { findPipeline } from '../pipeline/project';
import type { Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { formatBound } from '../windows/bounds';
import type { RunContext } from './context';

/** The run's pipelines that have an `onChange`, and changes that it has not heard of. */
export async function pipelinesToNotify(
  db: Connection,
  { pipelines }: Project,
  run: number,
): Promise<string[]> {
  const names: string[] = [];
  for (const { name, onChange } of pipelines) {
    if (onChange && (await readUnnotified(db, name, run)).length > 0) names.push(name);
  }
  return names;
}

/**
 * Calls `onChange` once for each run that changed rows and has not been reported. That takes in
 * earlier runs whose call failed or which were terminated, and so makes it at least once.
 */
export async function notify({ database, project }: RunContext, name: string): Promise<void> {
  const pipeline = findPipeline(project, name);
  for (const step of await database.use((db) => readUnnotified(db, name))) {
    const { grid, tableName: table, runId, loadId } = step;
    const written = await database.use((db) => readWrittenWindows(db, step));
    const ranges = written.map(({ label, key, span }) => ({
      window: label,
      start: span && formatBound(grid, span.lo),
      end: span && formatBound(grid, span.hi),
      key,
    }));
    try {
      await pipeline.onChange?.({
        pipeline: name,
        table,
        runId,
        loadId,
        windows: written.map(({ label }) => label),
        ranges,
      });
    } catch (error) {
      throw new BackfillError('on_change_failed', `onChange threw: ${messageOf(error)}`, { retryable: true });
    }
    await database.use((db) => markNotified(db, step));
  }
}

import { findPipeline, timeZoneOf } from '../pipeline/project';
import type { RunRequest } from '../pipeline/run-input';
import type { Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { findTable } from '../postgres/table';
import { peek, transaction } from '../postgres/transaction';
import type { RunPreview } from '../protocol';
import { openSource } from '../sources';
import { selectWindows } from './select';
import { survey } from './survey';
import { ensureTable, sampleReading } from './target-table';

const WINDOWS_LISTED = 1000;

export interface DryRun {
  total: number;
  warnings: string[];
  preview: RunPreview;
}

/** Plans a run and creates nothing: a table that is missing exists only inside a savepoint. */
export function previewRun(
  db: Connection,
  project: Project,
  request: RunRequest,
  asOf: number,
): Promise<DryRun> {
  const pipeline = findPipeline(project, request.pipeline);
  const plan = async (): Promise<DryRun> => {
    const existing = await findTable(db, pipeline.target.table);
    const warnings =
      (await openSource(pipeline).inspect?.(sampleReading(db, pipeline, existing, asOf))) ?? [];
    const table = existing ?? (await ensureTable(db, pipeline, asOf));
    if (!existing) warnings.push(`${table.name} does not exist; the run would create it`);
    const windows = await selectWindows(await survey(db, project, pipeline, table, asOf), request);
    if (request.newestFirst) windows.reverse();
    const labels = windows.slice(0, WINDOWS_LISTED).map(({ label }) => label);
    return {
      total: windows.length,
      warnings,
      preview: { windows: labels, strategies: [], stagingBytes: null, undoBytes: null },
    };
  };
  return transaction(db, { timeZone: timeZoneOf(pipeline) }, () => peek(db, plan));
}

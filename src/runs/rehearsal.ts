import { findPipeline } from '../pipeline/project';
import type { Pipeline, Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { findTable, type Table } from '../postgres/table';
import { openSource } from '../sources';
import { inspectSource } from './feedback';
import { ensureTable } from './target-table';

/**
 * The table as a run would find or create it, with what its source has to say. The tables of
 * upstream pipelines that have yet to run are made too. Call it in a savepoint, and roll that back.
 */
export async function rehearseTable(
  db: Connection,
  project: Project,
  pipeline: Pipeline,
  asOf: number,
): Promise<{ table: Table; warnings: string[] }> {
  const warnings: string[] = [];
  for (const entry of pipeline.after) {
    const upstream = 'pipeline' in entry ? findPipeline(project, entry.pipeline) : undefined;
    if (!upstream || !openSource(upstream).describe || (await findTable(db, upstream.target.table))) continue;
    const { table } = await rehearseTable(db, project, upstream, asOf);
    warnings.push(`${table.name} does not exist; run ${upstream.name} first`);
  }
  const existing = await findTable(db, pipeline.target.table);
  warnings.push(...(await inspectSource(db, pipeline, existing, asOf)));
  const table = existing ?? (await ensureTable(db, pipeline, asOf));
  if (!existing) warnings.push(`${table.name} does not exist; a run would create it`);
  return { table, warnings };
}

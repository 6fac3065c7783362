import type { Pipeline } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { sharesRows, type Table } from '../postgres/table';
import { openSource } from '../sources';
import type { Reading } from '../sources/source';
import { openSqlSource } from '../sources/sql';
import { names } from '../text';
import { sampleReading } from './target-table';

/** Warns of a query that takes the last run's output for its input, so that each rerun moves the table further. */
export async function feedbackWarnings(
  pipeline: Pipeline,
  reading: Reading,
  table: Table | undefined,
): Promise<string[]> {
  const { source, target } = pipeline;
  if (!table || !('sql' in source) || source.database !== undefined) return [];
  const { reads, recomputed } = await openSqlSource(source, pipeline).examine(reading);
  const merges = target.mode === 'upsert' || target.mode === 'update';
  if ((merges && recomputed.length === 0) || !(await sharesRows(reading.db, table, reads))) return [];
  return [
    `source.sql reads its own target ${table.name}${merges ? `, and computes ${names(recomputed)} from itself` : ''}, so each rerun may change the result again; read from another table, or write to another column`,
  ];
}

/** What can be said against a pipeline's source before anything is written. Throws if it cannot work. */
export async function inspectSource(
  db: Connection,
  pipeline: Pipeline,
  table: Table | undefined,
  asOf: number,
): Promise<string[]> {
  const reading = sampleReading(db, pipeline, table, asOf);
  return [
    ...((await openSource(pipeline).inspect?.(reading)) ?? []),
    ...(await feedbackWarnings(pipeline, reading, table)),
  ];
}

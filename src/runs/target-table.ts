import { BackfillError } from '../errors';
import { readingOf } from '../load/job';
import { layoutOf } from '../load/layout';
import type { Pipeline } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { advisoryLock, LIMIT_IDLE_TIME } from '../postgres/locks';
import { identifier } from '../postgres/sql';
import { findTable, requireColumn, requireTable, type Table } from '../postgres/table';
import { openSource } from '../sources';
import type { Reading, SourceColumn } from '../sources/source';
import { boundAt } from '../windows/bounds';
import { combine, point } from '../windows/window';

/** A reading of some window, for questions about the source whose answer is the same for all. */
export function sampleReading(
  db: Connection,
  pipeline: Pipeline,
  table: Table | undefined,
  asOf: number,
): Reading {
  const layout = layoutOf(pipeline, table);
  const { range, by } = pipeline.window;
  const at = range?.kind === 'id' ? range.start : boundAt(layout.grid, asOf);
  const [window] = combine(layout.ruler?.cut(point(at)) ?? null, by ? [''] : null);
  return { ...readingOf(db, pipeline, layout, window!, asOf), anyKey: true };
}

/** The pipeline's table, created from the source's columns if it is missing. Call it inside a transaction. */
export async function ensureTable(db: Connection, pipeline: Pipeline, asOf: number): Promise<Table> {
  const { table: name, mode } = pipeline.target;
  const source = openSource(pipeline);
  const existing = await findTable(db, name);
  if (existing) return existing;
  if (!source.describe || mode === 'update') return requireTable(db, name);

  const columns = await source.describe(sampleReading(db, pipeline, undefined, asOf));
  await db.batch([LIMIT_IDLE_TIME, `select ${advisoryLock('create table', 'exclusive')}`]);
  const { parts } = await db.row<{ parts: string[] }>('select to_json(parse_ident($1)) as parts', [name]);
  const schema = parts.at(-2);
  // Reading the catalog also refreshes this connection's caches, after the wait for the lock.
  const hasSchema = await db.execute('select from pg_namespace where nspname = $1', [schema]);
  if (await findTable(db, name)) return requireTable(db, name);
  if (schema && !hasSchema) await db.execute(`create schema ${identifier(schema)}`);
  await db.batch(definition(pipeline, identifier(...parts), columns));
  return requireTable(db, name);
}

/** Plain, unless swaps are asked for. The key becomes the primary key, and the window gets an index. */
function definition(
  { window: { range, by }, target }: Pipeline,
  sql: string,
  described: SourceColumn[],
): string[] {
  const { key, loadIdColumn, mode, strategy } = target;
  const columns = loadIdColumn ? [...described, { name: loadIdColumn, type: 'text' }] : described;
  if (new Set(columns.map(({ name }) => name)).size < columns.length) {
    throw new BackfillError(
      'schema_mismatch',
      'the source has the column that target.loadIdColumn fills; remove it from the source',
    );
  }
  const list = (names: string[], role: string): string =>
    names
      .map((name) => identifier(requireColumn({ name: 'the source', columns }, name, role).name))
      .join(', ');
  const placing = [by?.column, range?.column].filter((name) => name !== undefined);
  const unique = Array.isArray(key) ? [...new Set([...(mode === 'overwrite' ? placing : []), ...key])] : [];
  const indexed = list(placing, 'window.column');
  const fields = [
    ...columns.map(({ name, type }) => `${identifier(name)} ${type}`),
    ...(unique.length > 0 ? [`primary key (${list(unique, 'target.key')})`] : []),
  ];
  const partitioned = strategy === 'swap' && placing.length === 1;
  const covered = partitioned || placing.every((name, index) => unique[index] === name);
  return [
    `create table ${sql} (${fields.join(', ')}) ${partitioned ? `partition by ${range ? 'range' : 'list'} (${indexed})` : ''}`,
    ...(covered ? [] : [`create index on ${sql} (${indexed})`]),
  ];
}

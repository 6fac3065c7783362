import { createHash } from 'node:crypto';
import { BackfillError } from '../errors';
import type { Slot } from '../ledger/receipts';
import type { PlannedWindow } from '../ledger/steps';
import { UndoLog } from '../ledger/undo-data';
import type { Pipeline } from '../pipeline/schema';
import { windowScope } from '../postgres/bounds';
import type { Connection } from '../postgres/connection';
import { readPartitionTree, type Partition } from '../postgres/partition-tree';
import { readReactions, type Reactions } from '../postgres/reactions';
import type { Scope } from '../postgres/rows';
import {
  findTable,
  requireColumn,
  requireTable,
  storedColumns,
  type Column,
  type Table,
} from '../postgres/table';
import { openSource } from '../sources';
import type { Reading, Source } from '../sources/source';
import { names } from '../text';
import { instantOf, isTimeAxis } from '../windows/bounds';
import type { Window } from '../windows/window';
import { layoutOf, type Layout } from './layout';

/** A pipeline with its settings resolved against the database. It serves the windows of one activity. */
export interface Job extends Layout {
  pipeline: Pipeline;
  source: Source;
  table: Table;
  reactions: Reactions;
  /** The columns that a source may supply. */
  writable: Column[];
  key: Column[] | '*' | null;
  latestBy: Column | null;
  loadIdColumn: Column | null;
  /** As they were when the job was prepared: good for a guess, not for DDL. */
  partitions: Partition | null;
  /** The roots of the tables named in `after`. */
  reads: number[];
}

/** One window of a job, on one connection. */
export interface Work extends Job, Reading {
  scope: Scope;
}

/** Work that a run will publish. */
export interface Load extends Work, Slot {
  window: PlannedWindow;
  /** Marks this attempt's transactions. */
  tag: string;
  /** No later attempt will follow a clash of keys, so its error is worth explaining. */
  lastChance: boolean;
}

/** `upstreamTables` are the tables that the pipeline's `after` stands for. */
export async function prepareJob(
  db: Connection,
  pipeline: Pipeline,
  upstreamTables: readonly string[] = [],
): Promise<Job> {
  const { target } = pipeline;
  const table = await requireTable(db, target.table);
  const column = (name: string | undefined, role: string): Column | null =>
    name === undefined ? null : requireColumn(table, name, role);
  const loadIdColumn = column(target.loadIdColumn, 'target.loadIdColumn');
  if (loadIdColumn && loadIdColumn.category !== 'S' && loadIdColumn.typeName !== 'uuid') {
    throw new BackfillError(
      'schema_mismatch',
      `target.loadIdColumn ${names([loadIdColumn.name])} is of type ${loadIdColumn.type}; name a text column`,
    );
  }
  const { range, by } = pipeline.window;
  const needed = target.mode === 'update' ? [] : [range?.column, by?.column];
  const generated = table.columns.find(
    ({ name, generated }) => generated && [...needed, ...[target.key].flat()].includes(name),
  );
  if (generated) {
    throw new BackfillError(
      'schema_mismatch',
      `${table.name} generates ${names([generated.name])}, so it has no value until a row is written; use the columns that it is computed from for the window and the key`,
    );
  }
  const reads: number[] = [];
  for (const name of upstreamTables) reads.push((await findTable(db, name))?.root ?? 0);
  return {
    ...layoutOf(pipeline, table),
    pipeline,
    source: openSource(pipeline),
    table,
    reactions: await readReactions(db, table),
    writable: storedColumns(table).filter((candidate) => candidate !== loadIdColumn),
    key:
      target.key === '*'
        ? '*'
        : (target.key?.map((name) => requireColumn(table, name, 'target.key')) ?? null),
    latestBy: column(target.latestBy, 'target.latestBy'),
    loadIdColumn,
    partitions: table.partitioned ? await readPartitionTree(db, table) : null,
    reads,
  };
}

/** `asOf` is the start of the run. */
export function readingOf(
  db: Connection,
  pipeline: Pipeline,
  layout: Layout,
  window: Window,
  asOf: number,
): Reading {
  const { grid, boundType, keyType } = layout;
  const now = window.span && isTimeAxis(grid) ? instantOf(grid, window.span.hi) : asOf;
  // Tables hold values drawn from this seed, so its recipe must never change.
  const seed = createHash('sha256').update(`${pipeline.name}\n${window.label}`).digest().readUInt32BE() >>> 1;
  return { db, grid, window, boundType, keyType, now, seed };
}

export function workOf(db: Connection, job: Job, window: Window, asOf: number): Work {
  return { ...job, ...readingOf(db, job.pipeline, job, window, asOf), scope: windowScope(job.grid, window) };
}

/** The columns of a key that is named, rather than absent or the whole row. */
export function namedKey({ key }: Job): Column[] {
  return Array.isArray(key) ? key : [];
}

/** Null when the step keeps no undo data. */
export function undoLogOf(slot: Slot, columns: readonly Column[]): UndoLog | null {
  return slot.step.undoForMs > 0 ? new UndoLog(slot, columns) : null;
}

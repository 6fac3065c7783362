import type { Pipeline } from '../config/schema';
import type { Connection } from '../postgres/connection';
import { findTable } from '../postgres/table';
import { PostgresTarget } from './postgres/postgres-target';
import type { TableRef, Target } from './target';

export function openTarget(pipeline: Pipeline): Target {
  return new PostgresTarget(pipeline);
}

/** A table that `after` names, which need be no pipeline's. */
export function findNamedTable(db: Connection, name: string): Promise<TableRef | undefined> {
  return findTable(db, name);
}

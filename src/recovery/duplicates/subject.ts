import type { Connection } from '../../postgres/connection';
import { requireColumn, requireTable, type Column, type Table } from '../../postgres/table';
import { RAISE_WORK_MEM, transaction } from '../../postgres/transaction';
import { identityOf, type Identity } from './identity';
import { slicingOf, type Slicing, type SlicingRequest } from './slicing';

/** What `audit` and `repair` are told about a table. */
export interface SubjectRequest extends SlicingRequest {
  table: string;
  /** Column names, or `*` alone for the whole row. */
  key: string[];
  loadColumn?: string;
  keepLatest?: string;
}

/** A table in which duplicates are sought, with its settings resolved against the database. */
export interface Subject {
  db: Connection;
  table: Table;
  slicing: Slicing;
  identity: Identity;
  loadColumn: Column | null;
  latestColumn: Column | null;
}

export async function subjectOf(db: Connection, request: SubjectRequest): Promise<Subject> {
  const table = await requireTable(db, request.table);
  const column = (name: string | undefined, flag: string): Column | null =>
    name === undefined ? null : requireColumn(table, name, flag);
  const slicing = slicingOf(table, request);
  const loadColumn = column(request.loadColumn, '--load-column');
  const latestColumn = column(request.keepLatest, '--keep-latest');
  const bookkeeping = [loadColumn, latestColumn].flatMap((found) =>
    found && found !== slicing.column ? found : [],
  );
  const identity = identityOf(table, slicing.grid, request.key, bookkeeping);
  return { db, table, slicing, identity, loadColumn, latestColumn };
}

/** Reads under one snapshot and writes nothing, so a read-only role or a standby will do. */
export function inspect<T>({ db, slicing }: Subject, work: () => Promise<T>): Promise<T> {
  const options = { timeZone: slicing.grid.timeZone, repeatableRead: true, readOnly: true };
  return transaction(db, options, async () => {
    // The planner overrates what it costs to pass rows from parallel workers, and would scan and sort alone.
    await db.batch([RAISE_WORK_MEM, 'set local parallel_tuple_cost = 0']);
    return work();
  });
}

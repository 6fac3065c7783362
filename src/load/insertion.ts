import { columnList, field } from '../postgres/rows';
import { identifier, literal } from '../postgres/sql';
import type { Column } from '../postgres/table';

/** The load id, and the column in which each written row gets it. */
export interface Stamp {
  column: Column;
  loadId: string;
}

export function stampOf(load: { loadIdColumn: Column | null; step: { loadId: string } }): Stamp | null {
  return load.loadIdColumn && { column: load.loadIdColumn, loadId: load.step.loadId };
}

/** The two halves of an INSERT of staged rows called `s`. A source may supply an identity column. */
export function insertion(columns: readonly Column[], stamp: Stamp | null): { into: string; values: string } {
  return {
    into: `(${columnList(stamp ? [...columns, stamp.column] : columns)}) overriding system value`,
    values: columnList(columns, 's') + (stamp ? `, ${literal(stamp.loadId)}` : ''),
  };
}

/** The SET list that gives a row the values of a staged row called `s`. */
export function assignments(columns: readonly Column[], stamp: Stamp | null): string {
  const values = columns.map((column) => `${identifier(column.name)} = ${field('s', column)}`);
  return [...values, ...(stamp ? [`${identifier(stamp.column.name)} = ${literal(stamp.loadId)}`] : [])].join(
    ', ',
  );
}

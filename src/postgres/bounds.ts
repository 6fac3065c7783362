import { schemaMismatch } from '../errors';
import { names } from '../text';
import { formatWall } from '../windows/calendar';
import {
  measuredColumn,
  type Axis,
  type Ends,
  type Grid,
  type MeasuredAxis,
  type Window,
} from '../windows/window';
import { field, type Scope } from './rows';
import { allOf, literal } from './sql';
import type { Column } from './table';

const axes: Record<string, MeasuredAxis> = {
  timestamptz: 'instant',
  timestamp: 'wall',
  date: 'wall',
  int2: 'id',
  int4: 'id',
  int8: 'id',
  numeric: 'id',
};

export function axisOf(column: Column): MeasuredAxis | undefined {
  return axes[column.typeName];
}

/** The axis of a column that time windows are to be cut on. */
export function timeAxisOf(column: Column, withinDay: boolean): 'instant' | 'wall' {
  const axis = axisOf(column);
  const subject = `the window column ${names([column.name])} is of type ${column.type}`;
  if (axis !== 'instant' && axis !== 'wall') {
    throw schemaMismatch(`${subject}; time windows need a date, timestamp or timestamptz`);
  }
  if (withinDay && column.typeName === 'date') {
    throw schemaMismatch(`${subject}; use windows of a day or more, or a timestamp column`);
  }
  return axis;
}

/** A bound as a constant that takes the type of the column beside it. */
export function boundLiteral(axis: Axis, bound: bigint): string {
  return axis === 'id' ? `(${bound})` : literal(formatWall(Number(bound)) + (axis === 'instant' ? 'Z' : ''));
}

/** SQL for where a value lies on its axis, as numeric. */
export function positionOf(axis: Axis, value: string): string {
  return axis === 'id' ? `floor(${value}::numeric)` : `floor(extract(epoch from ${value}) * 1000)`;
}

/** The same for the row `alias` on a grid; NULL where its values do not tell. */
export function positionIn(grid: Grid, alias: string): string {
  const name = measuredColumn(grid);
  return grid.axis && name ? positionOf(grid.axis, field(alias, { name })) : 'null::numeric';
}

/** The rows that belong to a window: the one predicate for reading, checking and writing. */
export function windowScope({ axis, column, keyColumn, type }: Grid, { span, key, ends }: Window): Scope {
  return (alias) => {
    const conditions: string[] = [];
    if (axis === 'rows' && column && span)
      conditions.push(between(field(alias, { name: column }), ends!, type));
    else if (axis && column && span) {
      const value = field(alias, { name: column });
      conditions.push(
        `${value} >= ${boundLiteral(axis, span.lo)}`,
        `${value} < ${boundLiteral(axis, span.hi)}`,
      );
    }
    if (keyColumn && key !== null) conditions.push(`${field(alias, { name: keyColumn })} = ${literal(key)}`);
    return allOf(conditions);
  };
}

/**
 * Whether `value` lies between two ends, of which either may be open. NULL never does.
 *
 * With `type`, the end is hidden from the planner. Between two close uuids it expects no row at all, and then
 * joins them to a stage in a loop that takes quadratic time.
 */
export function between(value: string, [start, end]: Ends, type?: string): string {
  const limit = type && start !== null ? `(select ${literal(end)}::${type})` : literal(end);
  return allOf([
    start === null ? `${value} is not null` : `${value} >= ${literal(start)}`,
    ...(end === null ? [] : [`${value} < ${limit}`]),
  ]);
}

/** Stands for the rows that lie in no window: the column is NULL, infinite, or a stand-in such as 9999-12-31. */
export const NO_WINDOW: Window = { label: '(none)', key: null, span: null };

/** The rows that lie in some window, never NULL. Repairs in the ledger rely on these limits. */
export function isPlaced({ axis, column, keyColumn }: Grid): Scope {
  return (alias) => {
    if (!column) return keyColumn ? `${field(alias, { name: keyColumn })} is not null` : 'true';
    const value = field(alias, { name: column });
    const [lo, hi] = axis === 'id' ? ['-9e18::int8', '9e18::int8'] : [`'1001-01-01'`, `'9000-01-01'`];
    return `(${value} >= ${lo} and ${value} < ${hi}) is true`;
  };
}

/** The rows of a window, be it a pipeline's or a repair's. */
export function rowsOf(grid: Grid, window: Window): Scope {
  const isNoWindow = !window.span && window.key === null && (grid.column ?? grid.keyColumn) !== null;
  return isNoWindow ? (alias) => `not (${isPlaced(grid)(alias)})` : windowScope(grid, window);
}

/** The rows of all the windows. Neighbours are joined, since a condition with thousands of branches is slow. */
export function rowsOfAll(grid: Grid, windows: readonly Window[]): Scope {
  const open = new Map<string | null, Window>();
  const stretches: Window[] = [];
  for (const window of windows.toSorted((a, b) => Number((a.span?.lo ?? 0n) - (b.span?.lo ?? 0n)))) {
    const { span, ends, key } = window;
    const last = open.get(key);
    if (span && last?.span?.hi === span.lo) {
      last.span = { lo: last.span.lo, hi: span.hi };
      if (ends) last.ends = [last.ends![0], ends[1]];
    } else {
      stretches.push({ ...window });
      open.set(key, stretches.at(-1)!);
    }
  }
  return (alias) => `(${stretches.map((each) => `(${rowsOf(grid, each)(alias)})`).join(' or ') || 'false'})`;
}

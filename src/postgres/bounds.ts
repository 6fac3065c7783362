import { BackfillError } from '../errors';
import { names } from '../text';
import { formatWall } from '../windows/calendar';
import type { Axis, Grid, Window } from '../windows/window';
import { field, type Scope } from './rows';
import { allOf, literal } from './sql';
import type { Column } from './table';

const axes: Record<string, Axis> = {
  timestamptz: 'instant',
  timestamp: 'wall',
  date: 'wall',
  int2: 'id',
  int4: 'id',
  int8: 'id',
  numeric: 'id',
};

export function axisOf(column: Column): Axis | undefined {
  return axes[column.typeName];
}

/** The axis of a column that time windows are to be cut on. */
export function timeAxisOf(column: Column, withinDay: boolean): 'instant' | 'wall' {
  const axis = axisOf(column);
  const subject = `the window column ${names([column.name])} is of type ${column.type}`;
  if (axis !== 'instant' && axis !== 'wall') {
    throw new BackfillError(
      'schema_mismatch',
      `${subject}; time windows need a date, timestamp or timestamptz`,
    );
  }
  if (withinDay && column.typeName === 'date') {
    throw new BackfillError(
      'schema_mismatch',
      `${subject}; use windows of a day or more, or a timestamp column`,
    );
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

/** The rows that belong to a window: the one predicate for reading, checking and writing. */
export function windowScope({ axis, column, keyColumn }: Grid, { span, key }: Window): Scope {
  return (alias) => {
    const conditions: string[] = [];
    if (axis && column && span) {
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

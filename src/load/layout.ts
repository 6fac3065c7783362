import { BackfillError } from '../errors';
import { timeZoneOf } from '../pipeline/project';
import type { Pipeline } from '../pipeline/schema';
import { axisOf, timeAxisOf } from '../postgres/bounds';
import { requireColumn, type Column, type Table } from '../postgres/table';
import { names } from '../text';
import { isWithinDay } from '../windows/calendar';
import { IdRuler } from '../windows/id-ruler';
import { TimeRuler } from '../windows/time-ruler';
import type { Axis, Grid, Ruler } from '../windows/window';

/** A pipeline's windows, as they fall on its table's column types. */
export interface Layout {
  grid: Grid;
  /** Null where windows have no range. */
  ruler: Ruler | null;
  boundType: string;
  keyType: string | null;
  keyColumn: Column | null;
}

/** Without a table, the layout is the one from which a table would be created. */
export function layoutOf(pipeline: Pipeline, table: Table | undefined): Layout {
  const { range, by } = pipeline.window;
  const timeZone = timeZoneOf(pipeline);
  const column = table && range?.column ? requireColumn(table, range.column, 'window.column') : undefined;
  const keyColumn =
    table && by?.column
      ? requireColumn(table, by.column, range ? 'window.by.column' : 'window.column')
      : undefined;
  const layout = (
    axis: Axis | null,
    ruler: TimeRuler | IdRuler | null,
    boundType: string,
    grain: unknown,
  ): Layout => {
    const placement = { axis, timeZone, column: range?.column ?? null, keyColumn: by?.column ?? null };
    const id = JSON.stringify([...Object.values(placement), grain, String(ruler?.phase)]);
    // A cast to varchar(3) would cut a key short without a word.
    const keyType = keyColumn?.category === 'S' ? 'text' : (keyColumn?.castType ?? null);
    return { grid: { id, ...placement }, ruler, boundType, keyType, keyColumn: keyColumn ?? null };
  };
  if (!range) return layout(null, null, 'text', null);
  if (range.kind === 'id') {
    if (column && axisOf(column) !== 'id') {
      throw new BackfillError(
        'schema_mismatch',
        `the window column ${names([column.name])} is of type ${column.type}; id ranges need an integer column`,
      );
    }
    return layout(
      'id',
      new IdRuler(range.size, range.start),
      column?.typeName === 'numeric' ? 'numeric' : 'int8',
      String(range.size),
    );
  }
  const withinDay = isWithinDay(range.every);
  const boundType = column?.typeName ?? (range.column && !withinDay ? 'date' : 'timestamptz');
  const axis = column ? timeAxisOf(column, withinDay) : boundType === 'date' ? 'wall' : 'instant';
  return layout(axis, new TimeRuler(range.every, timeZone, axis, range.start), boundType, range.every);
}

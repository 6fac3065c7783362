import { BackfillError } from '../../errors';
import { axisOf, timeAxisOf } from '../../postgres/bounds';
import { requireColumn, type Column, type Table } from '../../postgres/table';
import { names } from '../../text';
import { isWithinDay, parseEvery } from '../../windows/calendar';
import { IdRuler } from '../../windows/id-ruler';
import { TimeRuler } from '../../windows/time-ruler';
import { widen, type Axis, type Grid, type Ruler, type Span } from '../../windows/window';
import { isTimeZone } from '../../windows/zone';

export interface SlicingRequest {
  column: string;
  /** A length of time, a number of ids, or `all`. Default: `day` for a time column. */
  every?: string;
  /** Default: `UTC`. */
  timeZone?: string;
  from?: string;
  to?: string;
}

/** How a table that no pipeline describes is cut into windows. */
export interface Slicing {
  grid: Grid;
  column: Column;
  /** Null where each value of the column is a window, or the whole table is one. */
  ruler: Ruler | null;
  /** The number of ids in a window of ids. */
  size: bigint | null;
  /** What was asked for, grown to whole windows. */
  range: Partial<Span>;
}

export function slicingOf(table: Table, request: SlicingRequest): Slicing {
  const { every, timeZone = 'UTC' } = request;
  const column = requireColumn(table, request.column, '--column');
  if (!isTimeZone(timeZone))
    throw badInput(`--time-zone ${names([timeZone])} is not a time zone; write a name like Europe/Berlin`);
  const slicing = (axis: Axis | null, ruler: Ruler | null, size: bigint | null = null): Slicing => {
    const placement = {
      axis,
      timeZone,
      column: axis && column.name,
      keyColumn: axis || every === 'all' ? null : column.name,
    };
    const grid = { id: JSON.stringify(['repair', ...Object.values(placement), every]), ...placement };
    return { grid, column, ruler, size, range: rangeOf(ruler, request) };
  };
  if (every === 'all') return slicing(null, null);

  const subject = `--column ${names([column.name])} is of type ${column.type}`;
  const axis = axisOf(column);
  if (axis === 'id') {
    if (!/^[1-9]\d{0,17}$/.test(every ?? ''))
      throw badInput(
        `${subject}; say how many of its values make a window, like --every 100000 or --every 1`,
      );
    return slicing('id', new IdRuler(BigInt(every!), 0n), BigInt(every!));
  }
  if (!axis) {
    if (!column.equals) throw badInput(`${subject}; name a column of dates, ids or names`);
    if (every !== undefined)
      throw badInput(`${subject}, so each of its values is a window; leave out --every`);
    return slicing(null, null);
  }
  const length = parseEvery(every ?? 'day');
  if (!length) {
    throw badInput(
      `--every ${names([every!])} is not a window's length; write hour, day, week, month, quarter, year, a multiple such as '15 minutes', or all`,
    );
  }
  const timeAxis = timeAxisOf(column, isWithinDay(length));
  return slicing(timeAxis, new TimeRuler(length, timeZone, timeAxis));
}

function rangeOf(ruler: Ruler | null, { from, to }: SlicingRequest): Partial<Span> {
  if (from === undefined && to === undefined) return {};
  if (!ruler) throw badInput('these windows are no ranges of time or ids; leave out --from and --to');
  const first = from === undefined ? undefined : ruler.period(from, '--from');
  const last = to === undefined ? undefined : ruler.period(to, '--to');
  if (first && last && first.lo >= last.hi)
    throw badInput(`--from ${names([from!])} is after --to ${names([to!])}; give the earlier one first`);
  return { lo: first && widen(ruler, first, 0, 0).lo, hi: last && widen(ruler, last, 0, 0).hi };
}

function badInput(message: string): BackfillError {
  return new BackfillError('bad_input', message);
}

import { boundLiteral, positionOf } from '../../postgres/bounds';
import type { Connection } from '../../postgres/connection';
import { field } from '../../postgres/rows';
import { allOf } from '../../postgres/sql';
import type { Table } from '../../postgres/table';
import { DAY } from '../../windows/duration';
import { combine, limitWindows, point, type Slice, type Window } from '../../windows/window';
import { isPlaced, NO_WINDOW, rowsOf } from '../scope';
import type { Slicing } from './slicing';

/** Tells each row `t` its window, so that one scan can count them all. */
export interface Places {
  /** The rows that `--from` and `--to` take in. */
  inRange: string;
  /** Equal for the rows of one window, and in the windows' order. */
  place: string;
  /** Takes a value of `place` as text. */
  windowAt: (place: string | null) => Window;
}

const MAX_WINDOWS_NAMED = 50;

/** Holds for as long as the transaction keeps its snapshot. */
export async function readPlaces(db: Connection, table: Table, slicing: Slicing): Promise<Places> {
  const { grid, column, ruler, size, range } = slicing;
  const value = field('t', column);
  const inRange = allOf([
    ...(range.lo === undefined ? [] : [`${value} >= ${boundLiteral(grid.axis!, range.lo)}`]),
    ...(range.hi === undefined ? [] : [`${value} < ${boundLiteral(grid.axis!, range.hi)}`]),
    ...(range.lo === undefined && range.hi === undefined ? [] : [isPlaced(grid)('t')]),
  ]);
  const places = (place: string, windowAt: (place: string) => Window): Places => ({
    inRange,
    place: `(case when ${isPlaced(grid)('t')} then ${place} end)`,
    windowAt: (found) => (found === null ? NO_WINDOW : windowAt(found)),
  });
  if (grid.keyColumn) return places(value, (key) => combine(null, [key])[0]!);
  if (!ruler) return places('0', () => combine(null, null)[0]!);
  if (size) {
    const first = `(${value} - (${value} % ${size}::int8 + ${size}) % ${size})::int8`;
    return places(first, (id) => combine(ruler.cut(point(BigInt(id))), null)[0]!);
  }
  // The ruler's own bounds, because date_trunc() disagrees with it around a change of the clock.
  const windows = combine(await occupiedSlices(db, table, slicing, inRange), null);
  const starts = windows.map(({ span }) => boundLiteral(grid.axis!, span!.lo));
  return places(
    `width_bucket(${value}, array[${starts.join(', ')}]::${column.typeName}[])`,
    (number) => windows[Number(number) - 1]!,
  );
}

/** A condition that takes in the rows `t` of these windows, and perhaps more. */
export function around(slicing: Slicing, { inRange }: Places, windows: readonly Window[]): string {
  if (windows.length > MAX_WINDOWS_NAMED) return inRange;
  return `(${windows.map((window) => `(${rowsOf(slicing.grid, window)('t')})`).join(' or ') || 'false'})`;
}

/** Goes by the days that have rows, so that one stray date does not bring decades of empty windows. */
async function occupiedSlices(
  db: Connection,
  table: Table,
  slicing: Slicing,
  inRange: string,
): Promise<Slice[]> {
  const { grid, column, ruler } = slicing;
  const value = field('t', column);
  const day =
    column.typeName === 'date' ? value : `date_bin('1 day', ${value}, '1000-01-01'::${column.typeName})`;
  const days = await db.rows<{ start: string }>(
    `select ${positionOf(grid.axis!, 'day')} as start
     from (select ${day} as day from ${table.sql} t where ${inRange} and ${isPlaced(grid)('t')} group by 1) days order by day`,
  );
  const slices: Slice[] = [];
  for (const { start } of days) {
    const [lo, hi] = [BigInt(start), BigInt(start) + BigInt(DAY)];
    const covered = slices.at(-1)?.hi ?? lo;
    if (covered < hi) slices.push(...ruler!.cut({ lo: covered > lo ? covered : lo, hi }));
    limitWindows(slices.length);
  }
  return slices;
}

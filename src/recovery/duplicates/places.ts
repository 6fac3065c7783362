import { BackfillError } from '../../errors';
import { boundLiteral, positionOf } from '../../postgres/bounds';
import { field } from '../../postgres/rows';
import { allOf } from '../../postgres/sql';
import { count } from '../../text';
import { DAY, HOUR } from '../../windows/duration';
import { combine, limitWindows, point, type Slice, type Window } from '../../windows/window';
import { isPlaced, NO_WINDOW, rowsOf } from '../scope';
import type { Slicing } from './slicing';
import type { Subject } from './subject';

export interface Tally {
  /** A value of `Places.placeOf`, as text. */
  place: string | null;
  rows: number;
  nullKeys: number;
}

/** Tells each row its window, so that one scan can serve them all. */
export interface Places {
  /** The rows `t` that `--from` and `--to` take in. */
  inRange: string;
  /** Equal for the rows of one window, and in the windows' order. */
  placeOf: (alias: string) => string;
  windowAt: (place: string | null) => Window;
  /** One for each window that has rows, in order. */
  tallies: Tally[];
}

const MAX_WINDOWS_NAMED = 50;
const MAX_GROUPS = 1_000_000;

/** Holds for as long as the transaction keeps its snapshot. */
export async function readPlaces(subject: Subject): Promise<Places> {
  const { grid, column, ruler, size } = subject.slicing;
  const inRange = rangeCondition(subject.slicing);
  const places = async (
    place: (value: string) => string,
    windowAt: (place: string) => Window,
    tallies?: Tally[],
  ): Promise<Places> => {
    const placeOf = (alias: string): string =>
      `(case when ${isPlaced(grid)(alias)} then ${place(field(alias, column))} end)`;
    return {
      inRange,
      placeOf,
      windowAt: (found) => (found === null ? NO_WINDOW : windowAt(found)),
      tallies: tallies ?? (await tally(subject, inRange, placeOf('t'))),
    };
  };
  if (grid.keyColumn) return places(String, (key) => combine(null, [key])[0]!);
  if (!ruler)
    return places(
      () => '0',
      () => combine(null, null)[0]!,
    );
  if (size) {
    return places(
      (id) => `(${id} - (${id} % ${size}::int8 + ${size}) % ${size})::int8`,
      (id) => combine(ruler.cut(point(BigInt(id))), null)[0]!,
    );
  }
  const { slices, tallies } = await occupiedSlices(subject, inRange);
  const windows = combine(slices, null);
  // The ruler's own bounds, because date_trunc() disagrees with it around a change of the clock.
  const starts = `array[${slices.map(({ lo }) => boundLiteral(grid.axis!, lo)).join(', ')}]::${column.typeName}[]`;
  return places(
    (time) => `width_bucket(${time}, ${starts})`,
    (number) => windows[Number(number) - 1]!,
    tallies,
  );
}

/** A condition that takes in the rows `t` of these windows, and perhaps more. */
export function around(slicing: Slicing, { inRange }: Places, windows: readonly Window[]): string {
  if (windows.length > MAX_WINDOWS_NAMED) return inRange;
  return `(${windows.map((window) => `(${rowsOf(slicing.grid, window)('t')})`).join(' or ') || 'false'})`;
}

function rangeCondition({ grid, column, range: { lo, hi } }: Slicing): string {
  const value = field('t', column);
  return allOf([
    ...(lo === undefined ? [] : [`${value} >= ${boundLiteral(grid.axis!, lo)}`]),
    ...(hi === undefined ? [] : [`${value} < ${boundLiteral(grid.axis!, hi)}`]),
    ...(lo === undefined && hi === undefined ? [] : [isPlaced(grid)('t')]),
  ]);
}

async function tally(
  { db, table, identity }: Subject,
  inRange: string,
  group: string,
  shown = 'c.place',
): Promise<Tally[]> {
  const [, counted] = await db.batch([
    // The planner expects a group for each value of the column, and would sort the table to count a few windows.
    'set local enable_sort = off',
    `with c as materialized (
       select ${group} as place, count(*) as rows, count(*) filter (where ${identity.hasNullKey}) as "nullKeys"
       from ${table.sql} t where ${inRange} group by 1)
     select (${shown})::text as place, rows::float8, "nullKeys"::float8 from c order by c.place limit ${MAX_GROUPS + 1}`,
    'set local enable_sort to default',
  ]);
  if (counted!.rows.length <= MAX_GROUPS) return counted!.rows as Tally[];
  throw new BackfillError(
    'bad_input',
    `that makes over ${count(MAX_GROUPS, 'window')}; name a coarser --column or --every, or narrow the range`,
  );
}

/**
 * Goes by the days or hours that have rows, so that one stray date does not bring decades of empty
 * windows. Unless a window ends inside one of those, their counts add up to the windows' own.
 */
async function occupiedSlices(
  subject: Subject,
  inRange: string,
): Promise<{ slices: Slice[]; tallies?: Tally[] }> {
  const { grid, column, ruler } = subject.slicing;
  const [sample] = ruler!.cut(point(0n));
  const byDay = (grid.axis === 'wall' || grid.timeZone === 'UTC') && sample!.hi - sample!.lo >= DAY;
  const stride = BigInt(byDay ? DAY : HOUR);
  const value = field('t', column);
  // Some releases put a value that lies before the origin in the wrong bin.
  const bin = column.typeName === 'date' ? value : `date_bin('${stride} ms', ${value}, '1000-01-01 00:00Z')`;
  const bins = await tally(
    subject,
    inRange,
    `case when ${isPlaced(grid)('t')} then ${bin} end`,
    positionOf(grid.axis!, 'c.place'),
  );
  const slices: Slice[] = [];
  const tallies: Tally[] = [];
  let exact = true;
  for (const { place: start, rows, nullKeys } of bins) {
    if (start !== null) {
      const [lo, hi] = [BigInt(start), BigInt(start) + stride];
      const covered = slices.at(-1)?.hi ?? lo;
      if (covered < hi) slices.push(...ruler!.cut({ lo: covered > lo ? covered : lo, hi }));
      exact &&= slices.at(-1)!.lo <= lo;
    }
    const place = start === null ? null : String(limitWindows(slices.length));
    if (tallies.at(-1)?.place !== place) tallies.push({ place, rows: 0, nullKeys: 0 });
    tallies.at(-1)!.rows += rows;
    tallies.at(-1)!.nullKeys += nullKeys;
  }
  return { slices, tallies: exact ? tallies : undefined };
}

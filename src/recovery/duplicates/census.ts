import { field } from '../../postgres/rows';
import { identifier } from '../../postgres/sql';
import { sum } from '../../sum';
import type { Window } from '../../windows/window';
import { readPlaces, type Places } from './places';
import type { Subject } from './subject';

export interface WindowCount {
  window: Window;
  /** The window as `Places.placeOf` gives it. */
  place: string | null;
  rows: number;
  keys: number;
}

/** Keys that have rows in more than one window. */
export interface Spread {
  keys: number;
  /** Of all the distinct keys. */
  share: number;
  samples: { key: string; windows: string[] }[];
}

export interface Census {
  places: Places;
  /** Those that have rows, in order. */
  windows: WindowCount[];
  doubled: WindowCount[];
  nullKeyRows: number;
  spread: Spread;
}

interface Repeats {
  extras: [place: string | null, rows: number][];
  keys: number;
  revisits: number;
  samples: { key: string; places: (string | null)[] }[];
}

const SAMPLES = 5;

/** Counts rows and distinct keys by window. Only the counts leave the server. Call it inside `inspect`. */
export async function takeCensus(subject: Subject): Promise<Census> {
  const places = await readPlaces(subject);
  const nullKeyRows = sum(places.tallies, ({ nullKeys }) => nullKeys);
  const repeats = await readRepeats(subject, places, nullKeyRows > 0);
  const extras = new Map(repeats.extras);
  const windows = places.tallies.map(({ place, rows }) => ({
    window: places.windowAt(place),
    place,
    rows,
    keys: rows - (extras.get(place) ?? 0),
  }));
  const distinct = sum(windows, ({ keys }) => keys) - repeats.revisits;
  const samples = repeats.samples.map(({ key, places: found }) => ({
    key,
    windows: found.map((place) => places.windowAt(place).label),
  }));
  return {
    places,
    windows,
    doubled: windows.filter(({ rows, keys }) => rows > keys),
    nullKeyRows,
    spread: { keys: repeats.keys, share: repeats.keys / Math.max(1, distinct), samples },
  };
}

/**
 * Sorts by key and time, and looks only at rows that have the key of the row before. That is a
 * duplicate if both lie in one window, and a key in several windows if not: one sort finds both.
 */
function readRepeats(
  { db, table, slicing, identity }: Subject,
  { placeOf, inRange }: Places,
  hasNullKeys: boolean,
): Promise<Repeats> {
  const { keyValues, nullKeyContent } = identity;
  const values = [...keyValues, ...(hasNullKeys ? [nullKeyContent] : [])];
  const keys = keyValues.map((_, index) => `v${index}`).join(', ');
  const [time, name] = [field('t', slicing.column), identifier(slicing.column.name)];
  const order = [...values, ...((slicing.grid.column ?? slicing.grid.keyColumn) ? [time] : [])];
  return db.row<Repeats>(
    `with repeats as materialized (
       select ${keyValues.map((_, index) => `sorted.v${index}`).join(', ')}, ${placeOf('t')} as place, ${placeOf('p')} as earlier, ${hasNullKeys ? `sorted.v${keyValues.length} is null` : 'true'} as keyed,
         ${slicing.grid.column ? 'sorted.at is not distinct from sorted.before' : 'true'} as same_time
       from (select ${values.map((value, index) => `${value} as v${index}, lag(${value}) over w as p${index}`).join(', ')},
               ${time} as at, lag(${time}) over w as before
             from ${table.sql} t where ${inRange} window w as (order by ${order.join(', ')} rows current row)) sorted,
         lateral (select sorted.at as ${name}) t, lateral (select sorted.before as ${name}) p
       where ${values.map((_, index) => `sorted.v${index} is not distinct from sorted.p${index}`).join(' and ')}),
     spread as materialized (
       select ${keys}, count(*) as revisits from repeats where keyed and place <> earlier group by ${keys}),
     samples as (select ${keys} from spread order by ${keys} limit ${SAMPLES})
     select count(*)::float8 as keys, coalesce(sum(revisits), 0)::float8 as revisits,
       (select coalesce(json_agg(json_build_array(place::text, extra)), '[]') from (
          select place, count(*) as extra from repeats where place = earlier or place is null and earlier is null and same_time group by 1) e) as extras,
       (select coalesce(json_agg(json_build_object('key', left(concat_ws(', ', ${keys}), 200), 'places', array[earlier::text, place::text])), '[]') from (
          select distinct on (${keys}) * from repeats join samples using (${keys}) where place <> earlier order by ${keys}, place) s) as samples
     from spread`,
  );
}

import type { Window } from '../../windows/window';
import { readPlaces, type Places } from './places';
import type { Subject } from './subject';

export interface WindowCount {
  window: Window;
  /** The window as `Places.place` gives it. */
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
  const { db, table, slicing, identity } = subject;
  const places = await readPlaces(db, table, slicing);
  const counted = await db.rows<{ place: string | null; rows: number; nullKeys: number }>(
    `select c.place::text, rows, "nullKeys" from (
       select ${places.place} as place, count(*)::float8 as rows, count(*) filter (where ${identity.hasNullKey})::float8 as "nullKeys"
       from ${table.sql} t where ${places.inRange} group by 1) c order by c.place`,
  );
  const repeats = await readRepeats(subject, places);
  const extras = new Map(repeats.extras);
  const windows = counted.map(({ place, rows }) => ({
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
    nullKeyRows: sum(counted, ({ nullKeys }) => nullKeys),
    spread: { keys: repeats.keys, share: repeats.keys / Math.max(1, distinct), samples },
  };
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

/**
 * One pass finds the keys that occur twice anywhere, and only their rows are looked at closely. That
 * answers both questions, within a window and across windows, for the price of one big grouping.
 */
async function readRepeats({ db, table, identity }: Subject, { place, inRange }: Places): Promise<Repeats> {
  const { keyValues, values, hasNullKey } = identity;
  // Unlike IN on the columns, a hash also matches NULLs. A collision only adds a row to the close look.
  const hash = `hash_record_extended(row(${keyValues.join(', ')}), 0)`;
  const keys = keyValues.map((_, index) => `v${index}`).join(', ');
  await db.execute('set local enable_mergejoin = off');
  return db.row<Repeats>(
    `with groups as materialized (
       select place, ${keys}, keyless, count(*) as copies from (
         select ${place} as place, ${hasNullKey} as keyless, ${values.map((value, index) => `${value} as v${index}`).join(', ')}
         from ${table.sql} t
         where ${inRange} and ${hash} in (
           select ${hash} from ${table.sql} t where ${inRange} group by ${keyValues.join(', ')} having count(*) > 1)) suspects
       group by place, keyless, ${values.map((_, index) => `v${index}`).join(', ')}),
     spread as materialized (
       select ${keys}, count(*) as places, min(place::text) as one, max(place::text) as other
       from groups where not keyless and place is not null group by ${keys} having count(*) > 1)
     select count(*)::float8 as keys, coalesce(sum(places - 1), 0)::float8 as revisits,
       (select coalesce(json_agg(json_build_array(place::text, extra)), '[]')
        from (select place, sum(copies - 1) as extra from groups where copies > 1 group by 1) e) as extras,
       (select coalesce(json_agg(json_build_object('key', left(concat_ws(', ', ${keys}), 200), 'places', array[one, other])), '[]')
        from (select * from spread order by ${keys} limit ${SAMPLES}) s) as samples
     from spread`,
  );
}

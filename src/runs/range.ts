import { BackfillError } from '../errors';
import type { Layout } from '../load/layout';
import type { RunRequest } from '../pipeline/run-input';
import type { Pipeline } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { sqlState } from '../postgres/errors';
import { hasSpellings } from '../postgres/keys';
import type { Column } from '../postgres/table';
import { queryValues } from '../sources/sql/query';
import { names, suggestion } from '../text';
import { boundAt } from '../windows/bounds';
import { point, type Span } from '../windows/window';

type Range = Pick<RunRequest, 'from' | 'to'>;

/** The ends that a request names. It needs no database, so the CLI can refuse bad ones before it starts a run. */
export function requestedEnds(pipeline: Pipeline, { ruler }: Layout, { from, to }: Range): Partial<Span> {
  if (from === undefined && to === undefined) return {};
  if (!ruler)
    throw new BackfillError('bad_input', `${pipeline.name} has no time or id windows; leave out from and to`);
  const lo = from === undefined ? undefined : ruler.period(from, 'from').lo;
  const hi = to === undefined ? undefined : ruler.period(to, 'to').hi;
  if (lo !== undefined && hi !== undefined && lo >= hi) {
    const form =
      pipeline.window.range?.kind === 'id'
        ? 'ids, like --from 0 --to 99999'
        : 'dates, like --from 2025-01-01 --to 2025-01-31';
    throw new BackfillError(
      'bad_input',
      `from ${names([from!])} is after to ${names([to!])}; give the earlier one first. Both are included and are ${form}`,
    );
  }
  return { lo, hi };
}

/** From `window.start` up to now or to the highest id, as far as the config tells. Call it inside a transaction. */
export async function configuredEnds(
  db: Connection,
  { window: { range } }: Pipeline,
  { grid, ruler }: Layout,
  asOf: number,
): Promise<Partial<Span>> {
  if (!range) return {};
  if (range.kind === 'time') {
    return {
      lo: range.start === undefined ? undefined : ruler!.period(range.start, 'window.start').lo,
      hi: point(boundAt(grid, asOf)).hi,
    };
  }
  if (typeof range.end !== 'object')
    return { lo: range.start, hi: range.end === undefined ? undefined : range.end + 1n };
  const [end = null, ...more] = await queryValues(db, range.end.sql, 'window.end.sql');
  if (more.length > 0 || (end !== null && !/^-?\d+$/.test(end))) {
    throw new BackfillError(
      'bad_config',
      'window.end.sql must return one whole number, like select max(id) from orders',
    );
  }
  return { lo: range.start, hi: end === null ? range.start : BigInt(end) + 1n };
}

/** The keys to load, each in the spelling of the key column's type. Call it inside a transaction. */
export async function keysOf(
  db: Connection,
  { name, window: { by }, target }: Pipeline,
  { keyType, keyColumn }: Layout,
  wanted?: string[],
): Promise<string[] | null> {
  if (!by) {
    if (wanted) throw new BackfillError('bad_input', `${name} has no key windows; leave out keys`);
    return null;
  }
  const listed = Array.isArray(by.keys) ? by.keys : (await queryValues(db, by.keys.sql, 'keys.sql')).sort();
  if (listed.includes(null))
    throw new BackfillError(
      'bad_config',
      'keys.sql returned a NULL, which cannot name a window; filter it out',
    );
  const known = await canonical(db, listed as string[], keyType);
  if (keyColumn && target.mode === 'overwrite') await refuseTwins(db, known, keyColumn);
  if (!wanted) return known;
  const keys = await canonical(db, wanted, keyType);
  // A table may be shared by key, so a key that is not the pipeline's own may be another's.
  const all = new Set(known);
  const unknown = keys.find((key) => !all.has(key));
  if (unknown === undefined) return keys;
  const hint = suggestion(unknown, known) || "; add it to the window's keys";
  throw new BackfillError('bad_input', `${names([unknown])} is not one of the keys of ${name}${hint}`);
}

/** Two spellings of one key would be two windows over the same rows, and each would wipe the other's. */
async function refuseTwins(db: Connection, keys: readonly string[], column: Column): Promise<void> {
  if (!hasSpellings(column)) return;
  const [twins] = await db.rows<{ keys: string[] }>(
    `select json_agg(key) as keys from unnest($1::text[]) key
     group by key::${column.castType} ${column.collation ? `collate ${column.collation}` : ''} having count(*) > 1 limit 1`,
    [keys],
  );
  if (!twins) return;
  throw new BackfillError(
    'bad_config',
    `the keys ${names(twins.keys)} are one value in the column ${names([column.name])} of type ${column.type}, so each window would remove the other's rows; list only one of them, and have the source match all its spellings`,
  );
}

async function canonical(db: Connection, keys: string[], type: string | null): Promise<string[]> {
  try {
    const rows = await db.rows<{ key: string }>(
      `select key::${type ?? 'text'}::text from unnest($1::text[]) key`,
      [keys],
    );
    return [...new Set(rows.map(({ key }) => key))];
  } catch (error) {
    if (!sqlState(error).startsWith('22')) throw error;
    throw new BackfillError(
      'bad_input',
      `a key is no value of the key column's type, ${type}: ${(error as BackfillError).detail}; correct the key`,
    );
  }
}

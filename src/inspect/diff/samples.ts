import type { Connection } from '../../postgres/connection';
import { field, keyValue } from '../../postgres/rows';
import type { Column } from '../../postgres/table';
import { COUNT_PAIRS, type RowCounts } from '../../targets/postgres/write/changes';
import type { Sides } from '../../targets/postgres/write/diff';
import { shorten } from '../../text';
import type { WindowDiff } from './report';

const SAMPLES = 3;
const SAMPLE_LENGTH = 200;

/** The definition of a table that holds the answer of a query like `Write.pairs`. */
export const PAIRS = 'rel oid, old_tid tid, new_tid tid';

/** Replaces the content of the table `pairs` by the answer of `query`. */
export async function listPairs(db: Connection, pairs: string, query: string): Promise<RowCounts> {
  const [, , , counted] = await db.batch([
    `truncate ${pairs}`,
    `insert into ${pairs} ${query}`,
    `analyze ${pairs}`,
    `select ${COUNT_PAIRS} from ${pairs}`,
  ]);
  return counted!.rows[0] as RowCounts;
}

/** The first rows of each kind, by `key` and then by content, so that it does not matter where they are stored. */
export async function samplePairs(
  { db, table, scope, stage }: Sides,
  pairs: string,
  { shown, key }: { shown: readonly Column[]; key: readonly Column[] },
): Promise<WindowDiff['samples']> {
  const old = `join ${table.sql} t on ${scope('t')} and t.tableoid = p.rel and t.ctid = p.old_tid`;
  const fresh = `join ${stage.sql} s on s.ctid = p.new_tid`;
  const values = (alias: string, fallback?: string): string => {
    const of = (column: Column): string | undefined =>
      alias === 't' || stage.columns.includes(column) ? alias : fallback;
    const texts = shown.map(
      (column) => `${of(column) ? field(of(column)!, column) : 'null'}::text collate "C"`,
    );
    return `array[${texts.join(', ')}]::text[]`;
  };
  const sample = (before: string, after: string, from: string, alias: string): string => {
    const order = [
      ...key.map((column) => keyValue(alias, column)),
      ...(key.length > 0 ? [] : [values(alias)]),
    ];
    return `select to_json(${before}) as before, to_json(${after}) as after from ${pairs} p ${from}
      order by ${order.join(', ')} limit ${SAMPLES}`;
  };
  const found = await db.batch([
    sample(values('t'), values('s', 't'), `${old} ${fresh}`, 't'),
    sample(values('t'), 'null::text[]', `${old} where new_tid is null`, 't'),
    sample('null::text[]', values('s'), `${fresh} where old_tid is null`, 's'),
  ]);
  type Texts = (string | null)[] | null;
  const rowOf = (texts: Texts): Record<string, string | null> | null =>
    texts &&
    Object.fromEntries(
      shown.map(({ name }, index) => [
        name,
        texts[index] ? shorten(texts[index], SAMPLE_LENGTH) : texts[index]!,
      ]),
    );
  return found
    .flatMap(({ rows }) => rows as { before: Texts; after: Texts }[])
    .map(({ before, after }) => ({ before: rowOf(before), after: rowOf(after) }));
}

/** The columns that samples show: those that the source supplies, if that is known. */
export function shownAmong(columns: readonly Column[], supplied: readonly string[]): Column[] {
  return columns.filter(({ name }) => supplied.length === 0 || supplied.includes(name));
}

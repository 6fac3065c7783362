import { differences, type Sides } from '../../load/diff';
import { pairingKey } from '../../load/rewrite';
import type { Connection } from '../../postgres/connection';
import { textArray } from '../../postgres/rows';
import type { Column } from '../../postgres/table';
import { shorten } from '../../text';
import type { Contrast, SampleRow } from './report';

const PAIRS = 'pg_temp.backfill_pairs';
const SAMPLES = 3;
const SAMPLE_LENGTH = 200;

type Values = (string | null)[];

/** A query for the rows that a rewrite would touch, paired as it would pair them. */
export function rewritePairs(sides: Sides, key: Column[] | null): string {
  const { table, scope, stage } = sides;
  const side = (tid: string, alias: string): string =>
    `case when d.${tid} is not null then ${textArray(alias, stage.columns)} end`;
  return `select ${side('old_tid', 't')} as before, ${side('new_tid', 's')} as after
    from (${differences(sides, key ? pairingKey({ table, stage, key }) : [])}) d
    left join ${table.sql} t on ${scope('t')} and t.tableoid = d.rel and t.ctid = d.old_tid
    left join ${stage.sql} s on s.ctid = d.new_tid`;
}

/**
 * Sums up a query for differing rows, each a `before` and an `after` as `textArray`; null if it finds none.
 * Call it inside a transaction.
 */
export async function contrastOf(
  db: Connection,
  pairs: string,
  columns: readonly Column[],
): Promise<Contrast | null> {
  const sample = (condition: string): string =>
    `select to_json(before) as before, to_json(after) as after from ${PAIRS} p where ${condition} order by p.before, p.after limit ${SAMPLES}`;
  const [, counted, paired, unpaired, ...sampled] = await db.batch([
    `create temp table ${PAIRS} on commit drop as ${pairs}`,
    `select count(*) filter (where before is null)::float8 as added, count(*) filter (where after is null)::float8 as removed,
       count(*) filter (where before is not null and after is not null)::float8 as changed from ${PAIRS}`,
    `select distinct place from ${PAIRS}, generate_subscripts(before, 1) place
     where after is not null and before[place] is distinct from after[place]`,
    `select distinct place from ${PAIRS}, generate_subscripts(coalesce(before, after), 1) place where before is null or after is null
     group by place, (coalesce(before, after))[place] having count(before) <> count(after)`,
    ...['before is not null and after is not null', 'after is null', 'before is null'].map(sample),
    `drop table ${PAIRS}`,
  ]);
  const { added, changed, removed } = counted!.rows[0] as Contrast;
  if (added + changed + removed === 0) return null;

  type Pair = { before: Values | null; after: Values | null };
  const [changes = [], olds = [], news = []] = sampled.map(({ rows }) => rows as Pair[]);
  // As many rows gone as come are most likely the same rows with other values.
  const balanced = added === removed;
  const others = balanced
    ? olds.map(({ before }, index) => ({ before, after: news[index]!.after }))
    : [...olds, ...news];
  const places = (balanced ? [paired!, unpaired!] : [paired!])
    .flatMap(({ rows }) => rows as { place: number }[])
    .map(({ place }) => place - 1);
  // Rows that trade values leave each column with the values it had.
  const traded = (index: number): boolean =>
    balanced &&
    unpaired!.rows.length === 0 &&
    others.some(({ before, after }) => before![index] !== after![index]);
  return {
    added,
    changed,
    removed,
    columns: columns.filter((_, index) => places.includes(index) || traded(index)).map(({ name }) => name),
    samples: [...changes, ...others].map(({ before, after }) => ({
      before: rowOf(before, columns),
      after: rowOf(after, columns),
    })),
  };
}

function rowOf(values: Values | null, columns: readonly Column[]): SampleRow | null {
  return (
    values &&
    Object.fromEntries(
      columns.map(({ name }, index) => [
        name,
        values[index] ? shorten(values[index], SAMPLE_LENGTH) : values[index]!,
      ]),
    )
  );
}

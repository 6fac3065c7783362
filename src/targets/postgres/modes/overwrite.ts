import { BackfillError } from '../../../errors';
import type { Change } from '../../../ledger/receipts';
import { undoLogOf } from '../../../ledger/undo-data';
import { positionIn } from '../../../postgres/bounds';
import { columnList, columnNames, countRows, field, sameKey, sampleRows } from '../../../postgres/rows';
import { storedColumns, type Column } from '../../../postgres/table';
import { namedKey } from '../../../stage/job';
import type { StagedRows } from '../../../stage/stage';
import { names } from '../../../text';
import { combine, point } from '../../../windows/window';
import { judgeEmpty, KEPT } from '../../publication';
import { chooseStrategy, expectStrategy } from '../partitions/strategy';
import { stampOf, type Load, type TableWork } from '../publish';
import { keepStoredVersions } from '../quarantine';
import { rewriteRows, type Rewrite } from '../write/apply';
import { compare, rewritePairs, sidesOf } from '../write/diff';
import { refuseFrozenRows } from '../write/frozen-rows';
import type { Mode, Preview } from './mode';

/** The window becomes exactly the stage, by a rewrite of the rows that differ or by a swap. */
export const overwrite = {
  complete: keepStoredVersions,
  strategy: chooseStrategy,
  expectStrategy,

  async write(load: Load, stage: StagedRows): Promise<Change> {
    const comparison = await compare(sidesOf(load, stage));
    const verdict = judgeEmpty(load.job, stage, comparison.present);
    if (verdict === 'keep') return KEPT;
    if (verdict) throw verdict;
    if (load.lastChance) await refuseKeysOfOtherWindows(load, stage);
    return rewriteRows(rewriteOf(load, stage), comparison);
  },

  async preview(work: TableWork, stage: StagedRows): Promise<Preview> {
    const sides = sidesOf(work, stage);
    const verdict = judgeEmpty(
      work.job,
      stage,
      stage.rows > 0 ? 0 : await countRows(work.db, sides.table.sql, work.scope),
    );
    return verdict === 'keep'
      ? { pairs: null }
      : { pairs: rewritePairs(sides, namedKey(work.job)), refusal: verdict };
  },
} satisfies Mode;

export function rewriteOf(load: Load, stage: StagedRows): Rewrite {
  const { job, slot } = load;
  const undo = undoLogOf(slot, storedColumns(job.table));
  return {
    ...sidesOf(load, stage),
    reactions: job.reactions,
    key: namedKey(job),
    stamp: stampOf(load),
    undo,
  };
}

/** Explains the unique violation that a row which has moved here from another window would cause. */
async function refuseKeysOfOtherWindows(load: Load, stage: StagedRows): Promise<void> {
  const indexes = await load.db.rows<{ columns: string[] }>(
    `select (select json_agg(attname) from pg_attribute where attrelid = indrelid and attnum = any (indkey[:indnkeyatts - 1])) as columns
     from pg_index where indrelid = $1 and indisunique and indexprs is null and indpred is null`,
    [load.job.table.oid],
  );
  for (const index of indexes) {
    const key = stage.columns.filter(({ name }) => index.columns.includes(name));
    if (key.length === index.columns.length) await refuseKeyElsewhere(load, stage, key);
  }
}

/** Fails if a staged row's key belongs to a row of the table outside the window. */
export async function refuseKeyElsewhere(
  load: Load,
  stage: StagedRows,
  key: readonly Column[],
): Promise<void> {
  const { db, scope, job } = load;
  const { table, grid, ruler } = job;
  const clashes = `from ${stage.sql} s join ${table.sql} t on ${sameKey('s', 't', key)} where (${scope('t')}) is not true`;
  const [other] = await db.rows<{ position: string | null; key: string | null }>(
    `select ${positionIn(grid, 't')} as position,
       ${grid.keyColumn ? field('t', { name: grid.keyColumn }) : 'null'}::text as key ${clashes} order by 1, 2 limit 1`,
  );
  if (!other) return;
  await refuseFrozenRows(db, table, clashes);
  const slices =
    ruler && /^-?\d+$/.test(other.position ?? '') ? ruler.cut(point(BigInt(other.position!))) : null;
  const place =
    grid.axis === 'rows'
      ? 'another window'
      : slices || other.key !== null
        ? `window ${combine(slices, other.key === null ? null : [other.key])[0]!.label}`
        : 'no window';
  throw new BackfillError(
    'duplicate_key',
    `a value of ${names(columnNames(key))} is already in the table, in ${place}; if rows move between windows use mode 'upsert', else load that window again first`,
    { detail: await sampleRows(db, `select ${columnList(stage.columns, 't')} ${clashes}`) },
  );
}

import { outwaitReceipts } from '../../../ledger/order';
import { columnList } from '../../../postgres/rows';
import { peek, readOnly } from '../../../postgres/transaction';
import { seeded } from '../../../sources/sql/pinned-query';
import { checkValues } from '../../../stage/checks';
import { readingOf } from '../../../stage/job';
import { hasSoundKeys } from '../../../stage/normalise';
import { stageOf, type Stage } from '../../../stage/stage';
import type { Load } from '../publish';
import { MAX_ARRAY_BYTES, mostBytesOfRow } from '../write/diff';
import { unlessRefused, type Glimpse } from './glimpse';

/** A row's header in an array, and a bound on a value that cannot be compressed. */
const [ROW_BYTES, VALUE_BYTES] = [40, 16];

/**
 * If the query gives the very rows that the table holds: those, checked, in place of a stage. It leaves no lock.
 *
 * It comes before the fence, so that no lock is held while the query runs. That is safe because every publish
 * that it does not see has a later token than the claim, and the fence then asks for a new attempt.
 */
export async function findUnchanged(load: Load, glimpse: Glimpse): Promise<Stage | undefined> {
  const { db, job } = load;
  const { precedent, stored, columns } = glimpse;
  await outwaitReceipts(db, job.table.root);
  return unlessRefused(db, () =>
    peek(db, async () => {
      const rows = await countIfSame(load, glimpse);
      if (!rows) return undefined;
      const stage = await stageOf(load, stored, { rows, columns }, precedent);
      // Being the window's stored rows, they lie within its bounds.
      if (!(await hasSoundKeys(load, stage))) return undefined;
      await checkValues(load, stage);
      return stage;
    }),
  );
}

/** Compares the bytes of both sides, in order. Too many rows, or one too long for the memory, count as a difference. */
async function countIfSame(load: Load, glimpse: Glimpse): Promise<number | null> {
  const { precedent, fresh, stored, columns } = glimpse;
  const limit = precedent.rows + 1;
  const room = Math.floor(MAX_ARRAY_BYTES / limit) - ROW_BYTES - VALUE_BYTES * columns.length;
  if (room < 0) return null;
  const rows = (side: string, tooLong: string): string =>
    `array(select case when ${mostBytesOfRow(columns)} <= ${room} then row(${columnList(columns, 't')}) else ${tooLong} end
           from ${side} t limit ${limit})`;
  const { rows: found } = await seeded(readingOf(load), () =>
    readOnly(
      load.db,
      `select case when cardinality(stored) < ${limit} and record_image_eq(row(stored), row(${rows(fresh, 'null')}))
         then cardinality(stored) end as rows
       from (select ${rows(stored, 'row()')} as stored offset 0) sides`,
    ),
  );
  return (found[0] as { rows: number | null }).rows;
}

import { COMPARED, outwaitReceipts } from '../../../ledger/last-load';
import { NO_CHANGE, type Receipt } from '../../../ledger/receipts';
import { columnList, rowText } from '../../../postgres/rows';
import { peek, readOnly } from '../../../postgres/transaction';
import { seeded } from '../../../sources/sql/pinned-query';
import { readingOf } from '../../../stage/job';
import { publishStage, type Load } from '../publish';
import { MAX_ARRAY_BYTES, mostBytesOfRow } from '../write/diff';
import type { CheapQuery } from './cheap-query';
import { standIn } from './stand-in';

const FIRST_ROWS = 400;

/** A row's header in an array, and a bound on a value that cannot be compressed. */
const [ROW_BYTES, VALUE_BYTES] = [40, 16];

/** Publishes nothing but a receipt, if the query gives the very rows that the table holds, in the same order. */
export async function publishUnchanged(
  load: Load,
  token: string,
  query: CheapQuery,
): Promise<Receipt | undefined> {
  const { db, job } = load;
  if (!(await peek(db, () => beginsAlike(load, query)))) return undefined;
  await outwaitReceipts(db, job.table.root);
  const stage = await peek(db, async () => {
    const rows = await countIfSame(load, query);
    return rows ? standIn(load, query, query.stored, rows) : undefined;
  });
  return (
    stage && publishStage(load, token, stage, () => Promise.resolve({ ...NO_CHANGE, strategy: COMPARED }))
  );
}

async function beginsAlike(load: Load, { columns, fresh, stored }: CheapQuery): Promise<boolean> {
  // A LIMIT on the queries themselves could give them other plans, and so another order.
  const first = (side: string): string =>
    `array(select ${rowText('t', columns)} from ${side} t limit ${FIRST_ROWS})`;
  const { rows } = await seeded(readingOf(load), () =>
    readOnly(
      load.db,
      `with backfill_fresh as materialized ${fresh}, backfill_stored as materialized ${stored}
       select ${first('backfill_fresh')} = ${first('backfill_stored')} as alike`,
    ),
  );
  return (rows[0] as { alike: boolean }).alike;
}

/** Compares the bytes of both sides, in order. Too many rows, or one too long for the memory, count as a difference. */
async function countIfSame(load: Load, query: CheapQuery): Promise<number | null> {
  const { precedent, fresh, stored, columns } = query;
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

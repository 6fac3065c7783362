import type { Connection } from '../postgres/connection';
import { advisoryLock } from '../postgres/sql';
import type { Owner } from './states';

/** The strategy of a window that was found unchanged without being staged. */
export const COMPARED = 'compare';

/** A window's receipt is published soon after its claim, unless it has been pruned. */
const RECEIPTS_SEARCHED = 5000;

/** What a window's last load suggests about its next. Only speed may depend on it. */
export interface LastLoad {
  /** It left the rows in the source's order: it wrote them all, or found them so. */
  inOrder: boolean;
  /** It replaced under half of the stored rows, and the source repeated no key. */
  changedLittle: boolean;
}

export async function readLastLoad(
  db: Connection,
  { root, pipeline }: Owner,
  label: string,
): Promise<LastLoad | undefined> {
  const [last] = await db.rows<LastLoad>(
    `select (r.added = r.rows or r.strategy = $4) is true as "inOrder",
       (2 * (r.changed + r.removed) < r.rows and r.repeats = 0) is true as "changedLittle"
     from _backfill.windows w, lateral (
       select * from _backfill.receipts where root = w.root and published > w.token order by published limit ${RECEIPTS_SEARCHED}) r
     where w.root = $1::oid and w.pipeline = $2 and w.label = $3 and (r.token, r.label) = (w.token, w.label) limit 1`,
    [root, pipeline, label, COMPARED],
  );
  return last;
}

/** Waits for the table's receipts that have a token but no commit yet. Later statements see all that was published before a claim. */
export async function outwaitReceipts(db: Connection, root: number): Promise<void> {
  await db.batch([
    'savepoint barrier',
    `select ${advisoryLock(`receipts ${root}`, 'exclusive')}`,
    'rollback to barrier',
    'release barrier',
  ]);
}

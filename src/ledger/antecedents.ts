import type { Connection } from '../postgres/connection';
import { receiptOf, type Receipt, type Slot } from './receipts';
import type { Precedent } from './states';
import { toWindowRow } from './steps';

/** What the ledger holds about a window that is about to be loaded. */
export interface Antecedents {
  /** Set when an earlier attempt has already settled the window. */
  receipt: Receipt | null;
  /** As `readPrecedent` gives it, with where its span begins. */
  precedent: (Precedent & { lo: string }) | null;
}

/** For windows of one step, in their order. */
export function readAntecedents(db: Connection, slots: readonly Slot[]): Promise<Antecedents[]> {
  const { step } = slots[0]!;
  const rows = slots.map(({ ordinal, window }) => ({ place: ordinal, ...toWindowRow(window) }));
  return db.rows<Antecedents>(
    `select (${receiptOf({ step, ordinal: 'place' })}) as receipt, (
       select json_build_object('label', label, 'columns', columns, 'version', version, 'fingerprint', fingerprint, 'rows', rows, 'lo', coalesce(lo, 0)::text)
       from _backfill.windows where root = $1::oid and pipeline = $2 and token is not null
         and coalesce(key, '') = coalesce(w.key, '') and coalesce(lo, 0) <= coalesce(w.lo, 0)
       order by coalesce(lo, 0) desc limit 1) as precedent
     from json_to_recordset($3) w(place int, key text, lo numeric) order by place`,
    [step.root, step.pipeline, JSON.stringify(rows)],
  );
}

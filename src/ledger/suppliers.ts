import { rowText } from '../postgres/rows';
import { literal } from '../postgres/sql';
import type { Column } from '../postgres/table';
import type { Slot } from './receipts';

/**
 * SQL about which windows have supplied a key. "The later window wins" needs it where the window
 * has no column, so that the table cannot tell. Each `from` clause calls its rows `s`.
 */
export class Suppliers {
  constructor(
    private readonly slot: Slot,
    private readonly key: readonly Column[],
  ) {}

  /** Only windows that are loaded count, so one whose load was undone stands in no one's way. */
  hasLater(alias: string): string {
    const { span, key } = this.slot.window;
    return `exists (select from _backfill.suppliers o join _backfill.windows w using (root, pipeline, label)
      where ${this.ours()} and o.key_hash = ${this.hash(alias)} and w.fingerprint is not null
        and (coalesce(w.lo, 0), coalesce(w.key, '') collate "C") > (${span?.lo ?? 0}, ${literal(key ?? '')}))`;
  }

  record(from: string): string {
    const { step, window } = this.slot;
    return `insert into _backfill.suppliers select ${step.root}::oid, ${literal(step.pipeline)}, ${this.hash('s')}, ${literal(window.label)}
      from ${from} on conflict do nothing`;
  }

  /** For keys that have left the table, and start afresh. */
  forget(from: string): string {
    return `delete from _backfill.suppliers o where ${this.ours()} and o.key_hash in (select ${this.hash('s')} from ${from})`;
  }

  private ours(): string {
    return `o.root = ${this.slot.step.root}::oid and o.pipeline = ${literal(this.slot.step.pipeline)}`;
  }

  private hash(alias: string): string {
    return `substr(sha256(convert_to(${rowText(alias, this.key)}, 'UTF8')), 1, 16)`;
  }
}

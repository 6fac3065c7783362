import { createHash } from 'node:crypto';
import type { Pipeline } from './schema';

/** Source fields that say how to reach or validate the rows, not what they are. */
const NOT_LOGIC = ['database', 'waitFor', 'schema'];

/**
 * Identifies the logic that decides a window's rows. Ledgers store it: a change to what goes in
 * here would make every loaded window stale, and fail the runs in flight.
 */
export function fingerprintOf({ window: { range, by }, source, target, version }: Pipeline): string {
  const grain =
    range?.kind === 'time' ? [range.every.amount, range.every.unit, range.timeZone] : String(range?.size);
  const logic = Object.fromEntries(Object.entries(source).filter(([field]) => !NOT_LOGIC.includes(field)));
  const parts = [
    range?.column,
    grain,
    by?.column,
    logic,
    target.table,
    target.mode,
    target.key,
    target.latestBy,
    version,
  ];
  return createHash('sha256').update(JSON.stringify(parts, canonical)).digest('hex').slice(0, 32);
}

function canonical(_field: string, value: unknown): unknown {
  if (typeof value === 'function') return canonical('', value.toString());
  // A checkout on Windows must not count as other logic.
  if (typeof value === 'string') return value.replaceAll('\r\n', '\n');
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

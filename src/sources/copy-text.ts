import { formatWall } from '../windows/calendar';
import { parsePeriod } from '../windows/period';
import { wallAt } from '../windows/zone';

const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const NEEDS_ESCAPE = /[\\\n\r\t]/;

/** One field in COPY's text format. */
export function copyField(text: string | null): string {
  if (text === null) return '\\N';
  return NEEDS_ESCAPE.test(text) ? text.replace(/[\\\n\r\t]/g, (character) => ESCAPES[character]!) : text;
}

const ZONED = /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?)(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d){0,2})$/i;

/**
 * A time with an offset, as the wall clock of `zone` shows it; any other text as it is.
 * For a `date` or `timestamp` column PostgreSQL would drop the offset without a word.
 */
export function toWallClock(text: string, zone: string): string {
  const [, time, fraction = '', offset = ''] = ZONED.exec(text) ?? [];
  const period = time && parsePeriod(time.toUpperCase() + (/^[+-]/.test(offset) ? offset : 'Z'));
  return period ? formatWall(wallAt(zone, period.lo - period.offset!)).slice(0, -4) + fraction : text;
}

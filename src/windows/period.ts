import { formatWall, isoWeekStart, unitIndex, unitLabel, unitStart, type Unit } from './calendar';
import { SECOND } from './duration';
import { parseOffset } from './zone';

/** A stretch of wall-clock time, and the offset that was written with it. */
export interface Period {
  lo: number;
  hi: number;
  offset: number | null;
}

export const PERIOD_FORMS =
  '2025, 2025-Q1, 2025-01, 2025-W05, 2025-01-31, 2025-01-31T05:00 or 2025-01-31T05:00+01:00';

const DATE_TIME =
  /^([1-9]\d{3})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(\.\d+)?)?)? ?(Z|[+-][01]\d(?::?[0-5]\d){0,2})?)?)?)?$/;

/** The whole period that an ISO 8601 text names; null if it names none, such as 30 February. */
export function parsePeriod(text: string): Period | null {
  const [, year, letter, number] = /^([1-9]\d{3})-([QW])(\d\d?)$/.exec(text) ?? [];
  if (!letter) return parseDateTime(text);
  const unit = letter === 'Q' ? 'quarter' : 'week';
  const lo =
    letter === 'Q'
      ? Date.UTC(Number(year), Number(number) * 3 - 3)
      : isoWeekStart(Number(year), Number(number));
  return unitLabel(unit, lo) === text ? { lo, hi: endOf(unit, lo), offset: null } : null;
}

function parseDateTime(text: string): Period | null {
  const match = DATE_TIME.exec(text);
  if (!match) return null;
  const [, year, month, day, hour, minute, second, fraction, zone] = match;
  const full = `${year}-${month ?? '01'}-${day ?? '01'}T${hour ?? '00'}:${minute ?? '00'}:${second ?? '00'}`;
  const whole = Date.parse(`${full}Z`);
  if (Number.isNaN(whole) || !formatWall(whole).startsWith(full)) return null;
  const offset = zone ? parseOffset(zone) : null;
  const lo = whole + Number((fraction ?? '.').slice(1, 4).padEnd(3, '0'));
  if (second) return { lo, hi: lo + (fraction ? 1 : SECOND), offset };
  return {
    lo,
    hi: endOf(minute ? 'minute' : hour ? 'hour' : day ? 'day' : month ? 'month' : 'year', lo),
    offset,
  };
}

function endOf(unit: Unit, wall: number): number {
  return unitStart(unit, unitIndex(unit, wall) + 1);
}

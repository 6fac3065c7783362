import { DAY, HOUR, MINUTE, SECOND, WEEK } from './duration';
import { parseOffset } from './zone';

// Everything here is wall-clock time, held as milliseconds and read with Date's UTC methods.

const fixedUnits = { minute: MINUTE, hour: HOUR, day: DAY, week: WEEK };
const monthUnits = { month: 1, quarter: 3, year: 12 };
const FIRST_MONDAY = 4 * DAY;

export type Unit = keyof typeof fixedUnits | keyof typeof monthUnits;

/** The length of a time window. */
export interface Every {
  amount: number;
  unit: Unit;
}

/** `day` or `15 minutes`; null for anything else. */
export function parseEvery(text: string): Every | null {
  const match = /^(?:([1-9]\d{0,3}) +)?(minute|hour|day|week|month|quarter|year)s?$/.exec(text.trim());
  return match && { amount: Number(match[1] ?? 1), unit: match[2] as Unit };
}

export function isWithinDay({ unit }: Every): boolean {
  return unit === 'minute' || unit === 'hour';
}

/** How many whole units lie between 1970 and `wall`. Weeks start on Monday. */
export function unitIndex(unit: Unit, wall: number): number {
  if (isFixed(unit)) return Math.floor((wall - origin(unit)) / fixedUnits[unit]);
  const date = new Date(wall);
  return Math.floor(((date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()) / monthUnits[unit]);
}

/** The reverse of `unitIndex`. */
export function unitStart(unit: Unit, index: number): number {
  return isFixed(unit) ? origin(unit) + index * fixedUnits[unit] : Date.UTC(1970, index * monthUnits[unit]);
}

/** `2025-01-31T05:00:00.000`. */
export function formatWall(wall: number): string {
  return new Date(wall).toISOString().slice(0, -1);
}

/** The name of the period of one unit that starts at `wall`. */
export function unitLabel(unit: Unit, wall: number): string {
  const text = formatWall(wall);
  if (unit === 'year') return text.slice(0, 4);
  if (unit === 'quarter') return `${text.slice(0, 4)}-Q${Math.ceil(Number(text.slice(5, 7)) / 3)}`;
  if (unit === 'week') {
    // An ISO week belongs to the year of its Thursday.
    const year = new Date(wall + 3 * DAY).getUTCFullYear();
    return `${year}-W${String((wall - isoWeekStart(year, 1)) / WEEK + 1).padStart(2, '0')}`;
  }
  return text.slice(0, { month: 7, day: 10, hour: 16, minute: 16 }[unit]);
}

function isoWeekStart(year: number, week: number): number {
  return unitStart('week', unitIndex('week', Date.UTC(year, 0, 4)) + week - 1);
}

function isFixed(unit: Unit): unit is keyof typeof fixedUnits {
  return unit in fixedUnits;
}

function origin(unit: Unit): number {
  return unit === 'week' ? FIRST_MONDAY : 0;
}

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

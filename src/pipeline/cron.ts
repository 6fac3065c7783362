import { BackfillError } from '../errors';
import { names } from '../text';
import { DAY, HOUR, MINUTE, SECOND } from '../windows/duration';

// Temporal takes cron strings too, but only as it stores a schedule. Reading them here lets `check`
// refuse a bad one, lets a sync refuse it before any change, and shows when a stored one has drifted.

/** Both ends are included. */
export interface CronRange {
  start: number;
  end: number;
  step: number;
}

interface Field {
  name: string;
  min: number;
  max: number;
  words?: string;
}

const FIELDS = {
  second: { name: 'second', min: 0, max: 59 },
  minute: { name: 'minute', min: 0, max: 59 },
  hour: { name: 'hour', min: 0, max: 23 },
  dayOfMonth: { name: 'day of the month', min: 1, max: 31 },
  month: { name: 'month', min: 1, max: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec' },
  dayOfWeek: { name: 'day of the week', min: 0, max: 7, words: 'sun mon tue wed thu fri sat' },
} satisfies Record<string, Field>;

/** Matches a time that is in every field. Months count from 1, days of the week from 0 for Sunday. */
export type CronCalendar = Record<keyof typeof FIELDS, CronRange[]>;

/** The times that match any of the calendars, or a fixed interval. */
export type Cron = { calendars: CronCalendar[] } | { everyMs: number };

const SHORTHANDS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** `subject` names the setting in errors. */
export function parseCron(text: string, subject: string): Cron {
  const refuse = (problem: string): never => {
    throw new BackfillError(
      'bad_config',
      `${subject} ${names([text])} is not a valid cron string: ${problem}; write minute, hour, day, month and weekday, like '30 3 * * *'`,
    );
  };
  const plain = text.trim().toLowerCase();
  if (/^@every\s+(\d+[smhd])+$/.test(plain)) {
    const parts = [...plain.matchAll(/(\d+)([smhd])/g)];
    const everyMs = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNITS[unit!]!, 0);
    return everyMs > 0 && everyMs <= 366 * DAY ? { everyMs } : refuse('an interval is from 1s to 366d');
  }
  if (/^(cron_)?tz=/.test(plain)) refuse('its zone is that of window.timeZone');
  const words = (SHORTHANDS.get(plain) ?? plain).split(/\s+/);
  if (words.length === 6) refuse('a sixth field means seconds to some programs and years to others');
  if (words.length === 5) words.unshift('0');
  else if (words.length !== 7) refuse('it does not have five fields');
  else if (words.pop() !== '*') refuse('the year must be *');

  const calendar = Object.fromEntries(
    Object.entries(FIELDS).map(([key, field], index) => [
      key,
      words[index]!.split(',').map(
        (part) => rangeOf(part, field) ?? refuse(`${names([part])} is no ${field.name}`),
      ),
    ]),
  ) as CronCalendar;
  const weekdays = new Set(valuesOf(calendar.dayOfWeek).map((day) => day % 7));
  calendar.dayOfWeek = [...weekdays].map((day) => ({ start: day, end: day, step: 1 }));
  // Where both kinds of day are given, cron fires on either. A Temporal calendar would ask for both.
  if (!/^[*?]/.test(words[3]!) && !/^[*?]/.test(words[5]!)) {
    const anyDate = { ...calendar, dayOfMonth: [{ start: 1, end: 31, step: 1 }] };
    return { calendars: [{ ...calendar, dayOfWeek: [{ start: 0, end: 6, step: 1 }] }, anyDate] };
  }
  const firstDay = Math.min(...valuesOf(calendar.dayOfMonth));
  if (valuesOf(calendar.month).every((month) => LONGEST_MONTHS[month - 1]! < firstDay))
    refuse('that date never comes');
  return { calendars: [calendar] };
}

function rangeOf(part: string, { min, max, words }: Field): CronRange | undefined {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part);
  if (!match) return undefined;
  const [, first, last, stride] = match;
  const valueOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : min + (words?.split(' ').indexOf(word) ?? -1);
  const start = first ? valueOf(first) : min;
  // As the end of a range, Sunday is 7.
  const end = last
    ? last === 'sun' && max === 7 && start > 0
      ? 7
      : valueOf(last)
    : first && !stride
      ? start
      : max;
  const step = Number(stride ?? 1);
  const valid = start >= min && start <= end && end <= max && step >= 1 && step <= max + 1;
  return valid ? { start, end, step } : undefined;
}

function valuesOf(ranges: readonly CronRange[]): number[] {
  return ranges.flatMap(({ start, end, step }) =>
    Array.from({ length: Math.floor((end - start) / step) + 1 }, (_, index) => start + index * step),
  );
}

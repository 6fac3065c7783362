import { z } from 'zod';
import { parseEvery } from '../windows/calendar';
import { parsePeriod, PERIOD_FORMS } from '../windows/period';
import { isTimeZone } from '../windows/zone';
import { duration, fields, kinds, parsed, text } from './fields';

const query = fields({ sql: text });
const id = z.union([z.int(), z.bigint()], 'expected a whole number').transform(BigInt);
const key = z.union([z.string(), z.int(), z.bigint()]).transform(String);

const keys = fields({
  column: text.optional(),
  keys: z.union([z.array(key), query], 'expected an array of strings or whole numbers, or { sql }'),
});

const range = {
  column: text.optional(),
  lookback: z.int().min(0).max(100_000).default(0),
  by: keys.optional(),
};

const time = fields({
  ...range,
  every: parsed(parseEvery, "hour, day, week, month, quarter, year, or a multiple such as '15 minutes'"),
  timeZone: parsed(
    (name) => (isTimeZone(name) ? name : null),
    "a time zone name such as 'Europe/Berlin'",
  ).default('UTC'),
  start: parsed((start) => parsePeriod(start) && start, `a date like ${PERIOD_FORMS}`).optional(),
  delay: duration.default(0),
}).transform(({ by, ...rest }) => ({ range: { kind: 'time' as const, ...rest }, by }));

const ids = fields({
  ...range,
  size: z.int().positive().transform(BigInt),
  start: id.default(0n),
  end: z.union([id, query], 'expected a whole number or { sql }').optional(),
}).transform(({ by, ...rest }) => ({ range: { kind: 'id' as const, ...rest }, by }));

export type TimeRange = z.output<typeof time>['range'];
export type IdRange = z.output<typeof ids>['range'];
export type Keys = z.output<typeof keys>;

/** Every kind of window is a range, a set of keys, both or neither. */
export interface WindowSettings {
  range?: TimeRange | IdRange;
  by?: Keys;
}

export const windowSchema: z.ZodType<WindowSettings> = kinds({
  every: time,
  size: ids,
  keys: keys.transform((by) => ({ by })),
});

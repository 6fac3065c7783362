import ms from 'ms';
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

/** Milliseconds in `90 seconds` or `3d`; null for anything else. */
export function parseDuration(text: string): number | null {
  // The library would also take a bare number, a negative one, and years.
  const size = /^\d[\d.]* *(?!y)[a-z]+$/.test(text.trim())
    ? (ms(text.trim() as ms.StringValue) as number | undefined)
    : undefined;
  return size === undefined ? null : Math.round(size);
}

import { drawCalendar } from '../../src/cli/terminal/calendar';
import { describeStatus } from '../../src/cli/commands/status';

const HOUR = 3_600_000;
const timeAt = (ms) => new Date(Date.UTC(2014, 0, 1) + ms).toISOString();
const windows = (length, label, key = () => null) =>
  Array.from({ length }, (_, i) => ({ window: label(i), key: key(i), state: i === 7 ? 'failed' : 'done' }));

test('days lie under their dates', () => {
  const states = ['done', 'failed', 'stale', 'missing', 'partial'];
  const days = ['01-30', '01-31', '02-01', '02-02', '02-05'];
  expect(
    drawCalendar(days.map((day, i) => ({ window: `2025-${day}`, key: null, state: states[i] }))),
  ).toEqual([
    '         1       5         10        15        20        25        30',
    `2025-01  ${' '.repeat(58)}# X`,
    '2025-02  s .     ~',
  ]);
});

test.each([
  ['hours', (i) => `${timeAt(i * HOUR).slice(0, 16)}+00:00`, undefined],
  ['days', (i) => timeAt(i * 24 * HOUR).slice(0, 10), undefined],
  ['ids', (i) => String(i * 1000), undefined],
  [
    'keys by day',
    (i) => `k${i % 1000}/${timeAt(Math.floor(i / 1000) * 24 * HOUR).slice(0, 10)}`,
    (i) => `k${i % 1000}`,
  ],
  ['keys that look like dates', (i) => timeAt(i * HOUR), (i) => timeAt(i * HOUR)],
])('100,000 %s fit on a screen, and the one failure shows', (_, label, key) => {
  const all = windows(100_000, label, key);
  const counts = { total: 100_000, done: 99_999, partial: 0, stale: 0, missing: 0, failed: 1 };
  const lines = describeStatus({ pipeline: 'p', table: 't', counts, openRuns: [], windows: all });
  expect(lines.length).toBeLessThan(50);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(80);
  expect(drawCalendar(all).join('').match(/X/g)).toHaveLength(1);
  expect(lines).toContainEqual(`  failed   ${label(7)}`);
});

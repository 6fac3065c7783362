import { parseCron } from '../../src/config/cron';

const calendars = (text) => parseCron(text, 'schedule').calendars;
const starts = (ranges) => ranges.map(({ start }) => start);

test.each([
  ['every night', /five fields/],
  ['61 * * * *', /"61" is no minute/],
  ['*/0 * * * *', /is no minute/],
  ['0 22-2 * * *', /is no hour/],
  ['0 0 L * *', /is no day of the month/],
  ['0 0 1 foo *', /is no month/],
  ['0 0 * * funday', /is no day of the week/],
  ['0 0 30 2 *', /never comes/],
  ['0 0 3 * * *', /seconds to some/],
  ['CRON_TZ=Asia/Tokyo 0 3 * * *', /window.timeZone/],
  ['@every 0s', /from 1s/],
])('%s is refused', (text, reason) => {
  expect(() => parseCron(text, 'schedule')).toThrow(reason);
});

test('Sunday is 0, 7 or its name', () => {
  for (const days of ['5-7', 'FRI-SUN', 'fri,sat,0'])
    expect(starts(calendars(`0 3 * * ${days}`)[0].dayOfWeek)).toEqual([5, 6, 0]);
});

test('a day of the month and a day of the week each fire by themselves, as in cron', () => {
  expect(calendars('0 3 1 * mon')).toMatchObject([
    { dayOfMonth: [{ start: 1, end: 1 }], dayOfWeek: [{ start: 0, end: 6 }] },
    { dayOfMonth: [{ start: 1, end: 31 }], dayOfWeek: [{ start: 1, end: 1 }] },
  ]);
});

test('shorthands, steps and intervals mean what they do elsewhere', () => {
  expect(calendars('@daily')).toEqual(calendars('0 0 0 * * * *'));
  expect(calendars('5/20 * * * *')[0].minute).toEqual([{ start: 5, end: 59, step: 20 }]);
  expect(parseCron('@every 1h30m', 'schedule')).toEqual({ everyMs: 5_400_000 });
});

test.each([
  ['sat-sun', [6, 0]],
  ['sun-tue', [0, 1, 2]],
  ['7', [0]],
  ['0-7', [0, 1, 2, 3, 4, 5, 6]],
  ['mon-fri/2', [1, 3, 5]],
  ['*/3', [0, 3, 6]],
])('the days %s are %j', (days, numbers) =>
  expect(starts(calendars(`0 3 * * ${days}`)[0].dayOfWeek)).toEqual(numbers),
);

import fc from 'fast-check';
import { windowScope } from '../../src/postgres/bounds';
import { isWithinDay, parseEvery } from '../../src/windows/calendar';
import { TimeRuler } from '../../src/windows/rulers';
import { useDatabase } from '../support/database';

const t = useDatabase();
const ZONES = [...Intl.supportedValuesOf('timeZone'), 'UTC'];
const EVERY = [
  '15 minutes',
  '50 minutes',
  'hour',
  '6 hours',
  '7 hours',
  'day',
  '5 days',
  'week',
  '2 weeks',
  'month',
  '5 months',
  'quarter',
  'year',
];
const AXES = { date: 'wall', timestamp: 'wall', timestamptz: 'instant' };
const LENGTH = {
  minute: 6e4,
  hour: 36e5,
  day: 864e5,
  week: 6048e5,
  month: 2.6e9,
  quarter: 7.8e9,
  year: 3.15e10,
};
const ruler = (every, zone, axis = 'instant', start = undefined) =>
  new TimeRuler(parseEvery(every), zone, axis, start);
const cut = (on, from, to = from) => on.cut({ lo: on.period(from, 'from').lo, hi: on.period(to, 'to').hi });

/** The first change of the zone's clock in the year after `from`, where windows are most at risk; else `from`. */
function nextChange(timeZone, from) {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  const offset = (at) => format.format(at).split('GMT')[1];
  let [lo, hi] = [
    from,
    [1, 2, 3, 4].map((quarter) => from + quarter * 8e9).find((at) => offset(at) !== offset(from)) ?? from,
  ];
  while (hi - lo > 1)
    [lo, hi] =
      offset(Math.floor((lo + hi) / 2)) === offset(from)
        ? [Math.floor((lo + hi) / 2), hi]
        : [lo, Math.floor((lo + hi) / 2)];
  return hi;
}

function samples(zone, seed, numRuns) {
  const arbitrary = fc.record({
    year: fc.integer({ min: 1965, max: 2037 }),
    before: fc.nat(1000),
    after: fc.nat(1000),
    start: fc.constantFrom(undefined, '2024-02-29T05:20'),
  });
  return fc.sample(arbitrary, { seed, numRuns, unbiased: true }).flatMap(({ year, before, after, start }) => {
    const at = nextChange(zone, Date.UTC(year, 0, 1));
    return EVERY.flatMap((text) => {
      const every = parseEvery(text);
      const reach = (thousandths) => Math.round((LENGTH[every.unit] * every.amount * 4 * thousandths) / 1000);
      const span = { lo: BigInt(at - reach(before)), hi: BigInt(at + 1 + reach(after)) };
      const types = Object.keys(AXES).filter((type) => type !== 'date' || !isWithinDay(every));
      return types.map((type) => ({ zone, text, type, span, on: ruler(text, zone, AXES[type], start) }));
    });
  });
}

test('windows tile any range, for every length, in every zone, on every column type', () => {
  const faults = [];
  for (const { on, span, ...which } of ZONES.flatMap((zone, seed) => samples(zone, seed, 2))) {
    const slices = on.cut(span);
    const rules = {
      covers:
        slices[0].lo <= span.lo &&
        span.lo < slices[0].hi &&
        slices.at(-1).lo < span.hi &&
        span.hi <= slices.at(-1).hi,
      contiguous: slices.every(
        ({ lo, hi }, index) => lo < hi && (index === 0 || slices[index - 1].hi === lo),
      ),
      labelled: new Set(slices.map(({ label }) => label)).size === slices.length,
      sameFromAnyRange: slices.every(
        (slice) =>
          on
            .cut(slice)
            .map(({ label, lo, hi }) => [label, lo, hi])
            .join() === [slice.label, slice.lo, slice.hi].join(),
      ),
    };
    if (Object.values(rules).includes(false)) faults.push({ ...which, ...rules, at: Number(span.lo) });
  }
  expect(faults).toEqual([]);
});

test('in PostgreSQL, a value on or beside a boundary is in exactly one window', async () => {
  const zones = [
    'America/Los_Angeles',
    'Australia/Lord_Howe',
    'America/Sao_Paulo',
    'America/Havana',
    'Africa/Casablanca',
    'Asia/Kathmandu',
  ];
  for (const { zone, text, type, span, on } of zones.flatMap((name, seed) => samples(name, seed, 1))) {
    const slices = on.cut(span);
    const grid = { axis: AXES[type], column: 'at', keyColumn: null };
    const tick = type === 'date' ? '1 day' : '1 microsecond';
    const starts = slices.map(({ lo }) => `('${new Date(Number(lo)).toISOString()}'::${type})`);
    const hits = slices
      .map((slice) => `(${windowScope(grid, { span: slice, key: null })('t')})::int`)
      .join(' + ');
    const values = `select (start + n * interval '${tick}')::${type} as at from (values ${starts}) s(start), generate_series(-1, 0) n order by 1 offset 1`;
    expect([zone, text, type, await t.sql(`select distinct ${hits} as windows from (${values}) t`)]).toEqual([
      zone,
      text,
      type,
      [{ windows: 1 }],
    ]);
  }
});

test.each([
  ['week', '2024-12-30', ['2025-W01']],
  ['week', '2021-01-03', ['2020-W53']],
  ['month', '2025-Q1', ['2025-01', '2025-02', '2025-03']],
  ['quarter', '2025-05-05', ['2025-Q2']],
  ['year', '2025-W01', ['2024', '2025']],
  ['hour', '2025-01-31T04:30Z', ['2025-01-31T05:00+01:00']],
  [
    '6 hours',
    '2025-03-30',
    ['2025-03-30T00:00+01:00', '2025-03-30T06:00+02:00', '2025-03-30T12:00+02:00', '2025-03-30T18:00+02:00'],
  ],
])('by %s in Berlin, %s is %j', (every, period, labels) => {
  expect(cut(ruler(every, 'Europe/Berlin'), period).map(({ label }) => label)).toEqual(labels);
});

test('multiples are counted from start, in both directions', () => {
  expect(
    cut(ruler('5 days', 'UTC', 'wall', '2025-01-03'), '2025-01-01', '2025-01-08').map(({ label }) => label),
  ).toEqual(['2024-12-29', '2025-01-03', '2025-01-08']);
});

test('a day that a zone skipped has no window of instants', () => {
  expect(cut(ruler('day', 'Pacific/Apia'), '2011-12-29', '2011-12-31').map(({ label }) => label)).toEqual([
    '2011-12-29',
    '2011-12-31',
  ]);
});

test.each(['2025-02-30', '2025-13', '2025-W53', '2025-Q5', '2025-01-01T24:00', '20250101', 'yesterday', ''])(
  '%j is no period',
  (text) => {
    expect(() => ruler('day', 'UTC').period(text, 'from')).toThrow(/is not a date; write it like/);
  },
);

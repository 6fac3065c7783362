import fc from 'fast-check';
import { parseEvery } from '../../src/windows/calendar';
import { IdRuler } from '../../src/windows/rulers';
import { pagesOf } from '../../src/windows/window';
import { TimeRuler } from '../../src/windows/rulers';

const DAY = 86_400_000;

test('pages hold each window of a span once, in order, also across changes of the clock', () => {
  const lengths = { '50 minutes': 2, hour: 2, '7 hours': 9, day: 40, week: 200, month: 900 };
  fc.assert(
    fc.property(
      fc.constantFrom(...Object.entries(lengths)),
      fc.constantFrom('UTC', 'Europe/Berlin', 'Australia/Lord_Howe'),
      fc.constantFrom('instant', 'wall'),
      fc.constantFrom('2025-02-01', '2025-03-29', '2025-04-05', '2025-10-25').map(Date.parse),
      fc.nat(DAY),
      fc.integer({ min: 1, max: 9 }),
      ([every, days], zone, axis, day, time, size) => {
        const ruler = new TimeRuler(parseEvery(every), zone, axis);
        const span = { lo: BigInt(day + time), hi: BigInt(day + time + days * DAY) };
        const pages = pagesOf(ruler, span, 2, size).map((page) => ruler.cut(page));
        expect(pages.flat()).toEqual(ruler.cut(span));
        expect(Math.max(...pages.map(({ length }) => length))).toBeLessThanOrEqual(size + 2);
      },
    ),
    { seed: 8, numRuns: 300 },
  );
});

test('a span with no window has no page, and one with too many is refused before it is cut', () => {
  const ruler = new IdRuler(10n, 0n);
  expect(pagesOf(ruler, { lo: 5n, hi: 5n }, 1, 100)).toEqual([]);
  expect(pagesOf(ruler, { lo: 0n, hi: 50n }, 0, 100)).toEqual([]);
  expect(pagesOf(ruler, { lo: 0n, hi: 5_000_000n }, 2, 2000)).toHaveLength(500);
  expect(() => pagesOf(ruler, { lo: 0n, hi: 5_000_001n }, 2, 2000)).toThrow('about 1,000,002 windows');
});

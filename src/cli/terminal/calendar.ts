import { worse, type State, type WindowStatus } from '../../inspect/status';
import { count, shorten } from '../../text';

export const MARKS: Record<State, string> = {
  frozen: '*',
  done: '#',
  partial: '~',
  stale: 's',
  missing: '.',
  failed: 'X',
};

const MAX_ROWS = 40;
const STRIP = { width: 50, rows: 20 };

/** A way to lay labels out. The pattern's groups are a window's row and its column. */
interface Page {
  unit: string;
  pattern: RegExp;
  first: number;
  last: number;
  /** Characters for each column. */
  width: number;
}

/** From fine to coarse. The first that fits is drawn. */
const PAGES: Page[] = [
  { unit: 'hour', pattern: /^(\d{4}-\d\d-\d\d)T(\d\d)/, first: 0, last: 23, width: 2 },
  { unit: 'day', pattern: /^(\d{4}-\d\d)-(\d\d)/, first: 1, last: 31, width: 2 },
  { unit: 'week', pattern: /^(\d{4})-W(\d\d)/, first: 1, last: 53, width: 1 },
  { unit: 'month', pattern: /^(\d{4})-(\d\d)/, first: 1, last: 12, width: 3 },
  { unit: 'quarter', pattern: /^(\d{4})-Q(\d)/, first: 1, last: 4, width: 3 },
];

/** A picture of the windows that fits on a screen, however many there are. A mark for several shows the worst. */
export function drawCalendar(windows: readonly WindowStatus[]): string[] {
  if (windows.length === 0) return [];
  for (const page of PAGES) {
    const lines = drawPage(windows, page, true) ?? drawPage(windows, page, false);
    if (lines) return lines;
  }
  return drawStrip(windows);
}

function drawPage(windows: readonly WindowStatus[], page: Page, byKey: boolean): string[] | undefined {
  const rows = new Map<string, (State | undefined)[]>();
  let shared = false;
  for (const { window, key, state } of windows) {
    const [, period, column] = page.pattern.exec(key === null ? window : window.slice(key.length + 1)) ?? [];
    if (period === undefined) return undefined;
    const title = byKey && key !== null ? `${key}/${period}` : period;
    const cells = rows.get(title) ?? [];
    if (rows.set(title, cells).size > MAX_ROWS) return undefined;
    const index = Number(column) - page.first;
    shared ||= cells[index] !== undefined;
    cells[index] = worse(cells[index] ?? state, state);
  }
  const titles = [...rows.keys()].sort();
  const marksOf = (title: string): string =>
    Array.from(rows.get(title)!, (state) => (state ? MARKS[state] : '').padEnd(page.width)).join('');
  return [
    ...align([['', scaleOf(page)], ...titles.map((title): [string, string] => [title, marksOf(title)])]),
    ...(shared ? [`Each mark is the worst window of its ${page.unit}.`] : []),
  ];
}

function scaleOf({ first, last, width }: Page): string {
  const every = width > 2 ? 1 : first === 0 ? 3 : 5;
  let scale = '';
  for (let column = first; column <= last; column++) {
    if (column === first || column % every === 0) scale = scale.padEnd((column - first) * width) + column;
  }
  return scale;
}

/** Windows in their order, for ids, keys and spans too long for a calendar. */
function drawStrip(windows: readonly WindowStatus[]): string[] {
  if (windows.length <= STRIP.rows) return align(windows.map(({ window, state }) => [window, MARKS[state]]));
  const each = Math.ceil(windows.length / (STRIP.width * STRIP.rows));
  const rows: [string, string][] = [];
  for (let from = 0; from < windows.length; from += each) {
    if (from % (each * STRIP.width) === 0) rows.push([windows[from]!.window, '']);
    const states = windows.slice(from, from + each).map(({ state }) => state);
    rows.at(-1)![1] += MARKS[states.reduce(worse)];
  }
  return [...align(rows), ...(each > 1 ? [`Each mark is the worst of ${count(each, 'window')}.`] : [])];
}

function align(rows: [title: string, marks: string][]): string[] {
  const titles = rows.map(([title]) => shorten(title.replace(/\s/g, ' '), 48));
  const width = Math.max(...titles.map(({ length }) => length));
  return rows.map(([, marks], index) => `${titles[index]!.padEnd(width)}  ${marks}`.trimEnd());
}

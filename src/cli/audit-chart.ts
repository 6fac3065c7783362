import type { Audit } from '../recovery/audit';
import type { WindowCount } from '../recovery/duplicates/census';
import { count, figure, shorten } from '../text';

const BAR_WIDTH = 30;
const MAX_BARS = 20;
const NEIGHBOURS = 2;

/** A bar for each window: █ its distinct keys, ▒ its extra rows. A long table shows only where the damage is. */
export function chartOf({ windows, normalRows }: Audit): string[] {
  const shown = chooseWindows(windows);
  const widest = (text: (counted: WindowCount) => string): number =>
    Math.max(4, ...shown.map((index) => text(windows[index]!).length));
  const label = ({ window }: WindowCount): string => shorten(window.label, 40);
  const [labelWidth, numberWidth] = [Math.max(6, widest(label)), widest(({ rows }) => figure(rows))];
  const line = (name: string, rows: string, keys: string, ratio: string, bar: string): string =>
    `  ${name.padEnd(labelWidth)}  ${rows.padStart(numberWidth)}  ${keys.padStart(numberWidth)}  ${ratio.padStart(8)}  ${bar}`.trimEnd();
  const scale = BAR_WIDTH / Math.max(...shown.map((index) => windows[index]!.rows));
  const gap = (from: number, to: number): string[] =>
    to > from ? [`  … ${count(to - from, 'window')}`] : [];

  const bars = shown.flatMap((index, position) => {
    const { rows, keys } = windows[index]!;
    const bar =
      '█'.repeat(Math.ceil(keys * scale - 1e-9)) + '▒'.repeat(Math.ceil((rows - keys) * scale - 1e-9));
    return [
      ...gap((shown[position - 1] ?? -1) + 1, index),
      line(
        label(windows[index]!),
        figure(rows),
        figure(keys),
        (rows / normalRows).toFixed(2),
        rows > keys ? `${bar} ${figure(rows - keys)} extra` : bar,
      ),
    ];
  });
  return shown.length === 0
    ? []
    : [line('window', 'rows', 'keys', '× normal', ''), ...bars, ...gap(shown.at(-1)! + 1, windows.length)];
}

/** All if they fit; else the doubled ones with their neighbours, or the latest where none is doubled. */
function chooseWindows(windows: readonly WindowCount[]): number[] {
  const all = windows.map((_, index) => index);
  const isDoubled = (index: number): boolean => (windows[index]?.rows ?? 0) > (windows[index]?.keys ?? 0);
  const doubled = all.filter(isDoubled).slice(0, MAX_BARS);
  if (all.length <= MAX_BARS || doubled.length === 0) return all.slice(-MAX_BARS);
  const near = all.filter((index) => doubled.some((other) => Math.abs(other - index) <= NEIGHBOURS));
  return near.length <= MAX_BARS ? near : doubled;
}

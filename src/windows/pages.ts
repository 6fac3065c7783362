import { limitWindows, point, type Ruler, type Span } from './window';

/**
 * Splits `span` at window boundaries into stretches of about `size` windows, so that a long range
 * need not be cut all at once. `keys` is how many windows each slice stands for.
 */
export function pagesOf(ruler: Ruler, span: Span, keys: number, size: number): Span[] {
  if (span.lo >= span.hi || keys === 0) return [];
  const sliceAt = (at: bigint): Span => ruler.cut(point(at))[0]!;
  const first = sliceAt(span.lo);
  const second = sliceAt(first.hi);
  // A change of the clock may have cut one of the two short.
  const length = first.hi - first.lo > second.hi - second.lo ? first.hi - first.lo : second.hi - second.lo;
  limitWindows(Number((span.hi - first.lo + length - 1n) / length) * keys);
  const stride = length * BigInt(Math.ceil(size / keys));
  const starts = new Set([first.lo]);
  for (let at = first.lo + stride; at < span.hi; at += stride) starts.add(sliceAt(at).lo);
  return [...starts].map((lo, index, all) => ({ lo, hi: all[index + 1] ?? span.hi }));
}

import { BackfillError } from '../errors';
import { names } from '../text';
import { limitWindows, point, type Ruler, type Slice, type Span } from './window';

/** Id-range windows of one size, counted from `start`. */
export class IdRuler implements Ruler {
  /** The first boundary at or after 0. */
  readonly phase: bigint;

  constructor(
    private readonly size: bigint,
    start: bigint,
  ) {
    this.phase = ((start % size) + size) % size;
  }

  cut({ lo, hi }: Span): Slice[] {
    const { size } = this;
    const first = lo - ((((lo - this.phase) % size) + size) % size);
    const length = limitWindows(Number((hi - first + size - 1n) / size));
    return Array.from({ length }, (_, index) => {
      const start = first + BigInt(index) * size;
      return { label: String(start), lo: start, hi: start + size };
    });
  }

  period(text: string, name: string): Span {
    if (/^-?\d+$/.test(text)) return point(BigInt(text));
    throw new BackfillError(
      'bad_input',
      `${name} ${names([text])} is not an id; write a whole number, like 200000`,
    );
  }
}

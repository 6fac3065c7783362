import { badInput } from '../errors';
import { names } from '../text';
import {
  isWithinDay,
  parsePeriod,
  PERIOD_FORMS,
  unitIndex,
  unitLabel,
  unitStart,
  type Every,
  type Period,
} from './calendar';
import { DAY, HOUR } from './duration';
import { limitWindows, point, type Ruler, type Slice, type Span } from './window';
import { firstInstantOf, formatOffset, instantsOf, offsetAt, offsetOfWall, wallAt } from './zone';

interface Boundary {
  at: number;
  /** The wall-clock time that names the window starting here. */
  wall: number;
}

/**
 * Time windows. Boundaries are wall-clock times, so `6 hours` stays on 00, 06, 12 and 18 all year.
 * On the `instant` axis a boundary that the clock skips falls at the jump, and windows of an hour
 * or less are cut twice in an hour that repeats.
 */
export class TimeRuler implements Ruler {
  /** The first boundary at or after 1970, in units. */
  readonly phase: number;

  constructor(
    private readonly every: Every,
    private readonly zone: string,
    private readonly axis: 'instant' | 'wall',
    start?: string,
  ) {
    const first =
      start === undefined ? 0 : unitIndex(every.unit, this.wallOf(this.parse(start, 'window.start')));
    this.phase = ((first % every.amount) + every.amount) % every.amount;
  }

  cut(span: Span): Slice[] {
    const [lo, hi] = [Number(span.lo), Number(span.hi)];
    const boundaries = this.axis === 'wall' ? this.wallBoundaries(lo, hi) : this.instantBoundaries(lo, hi);
    const slices: Slice[] = [];
    boundaries.forEach((start, index) => {
      const end = boundaries[index + 1];
      if (end && start.at < end.at && start.at < hi && end.at > lo) {
        slices.push({ label: this.label(start), lo: BigInt(start.at), hi: BigInt(end.at) });
      }
    });
    return slices;
  }

  period(text: string, name: string): Span {
    const period = this.parse(text, name);
    const length = period.hi - period.lo;
    if (this.axis === 'wall') return spanOf(this.wallOf(period), this.wallOf(period) + length);
    if (period.offset !== null) return spanOf(period.lo - period.offset, period.hi - period.offset);
    return spanOf(firstInstantOf(this.zone, period.lo), firstInstantOf(this.zone, period.hi));
  }

  private parse(text: string, name: string): Period {
    const period = parsePeriod(text);
    if (period) return period;
    throw badInput(`${name} ${names([text])} is not a date; write it like ${PERIOD_FORMS}`);
  }

  private wallOf({ lo, offset }: Period): number {
    return offset === null || offset === offsetOfWall(this.zone, lo) ? lo : wallAt(this.zone, lo - offset);
  }

  private wallBoundaries(lo: number, hi: number): Boundary[] {
    const { amount, unit } = this.every;
    const indexOf = (wall: number): number => Math.floor((unitIndex(unit, wall) - this.phase) / amount);
    const first = indexOf(lo);
    const length = limitWindows(indexOf(hi) - first) + 2;
    return Array.from({ length }, (_, index) => {
      const wall = unitStart(unit, this.phase + (first + index) * amount);
      return { at: wall, wall };
    });
  }

  private instantBoundaries(lo: number, hi: number): Boundary[] {
    const { amount, unit } = this.every;
    const cutTwice = unitStart(unit, amount) - unitStart(unit, 0) <= HOUR;
    const offsets = (at: number): number[] => [offsetAt(this.zone, at - DAY), offsetAt(this.zone, at + DAY)];
    return this.wallBoundaries(lo + Math.min(...offsets(lo)) - HOUR, hi + Math.max(...offsets(hi)) + HOUR)
      .flatMap(({ wall }) => {
        const instants = cutTwice ? instantsOf(this.zone, wall) : [];
        return (instants.length > 0 ? instants : [firstInstantOf(this.zone, wall)]).map((at) => ({
          at,
          wall,
        }));
      })
      .sort((a, b) => a.at - b.at || a.wall - b.wall);
  }

  private label({ at, wall }: Boundary): string {
    const { unit } = this.every;
    if (!isWithinDay(this.every)) return unitLabel(unit, wall);
    if (this.axis === 'wall') return unitLabel(unit, wall) + formatOffset(offsetOfWall(this.zone, wall));
    return unitLabel(unit, wallAt(this.zone, at)) + formatOffset(offsetAt(this.zone, at));
  }
}

function spanOf(lo: number, hi: number): Span {
  return { lo: BigInt(lo), hi: BigInt(hi) };
}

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
    throw badInput(`${name} ${names([text])} is not an id; write a whole number, like 200000`);
  }
}

import { literal } from '../../postgres/sql';
import { formatBound } from '../../windows/bounds';
import { instantsOf } from '../../windows/zone';
import type { Reading } from '../source';
import type { Parameter } from './template';

/** The parameters that SQL may use in windows of this kind. */
export function parameterNames({ window }: Reading): string[] {
  return [...(window.span ? ['start', 'end'] : []), ...(window.key === null ? [] : ['key']), 'seed'];
}

/**
 * A parameter's value as a constant. COPY takes no bound parameters, and the planner prunes a
 * source's partitions best by constants.
 */
export function parameterValue(
  { grid, window, boundType, keyType, seed, anyKey }: Reading,
  { name, compared }: Parameter,
): string {
  if (name === 'seed') return `(${seed})`;
  if (name === 'key') {
    // In a comparison the key takes the type of the source's column, which may not be the target's.
    const key = literal(anyKey ? null : window.key);
    return compared || !keyType ? key : `(${key}::${keyType})`;
  }
  const bound = name === 'start' ? window.span!.lo : window.span!.hi;
  const text = literal(formatBound(grid, bound));
  // Left untyped, a skipped or repeated wall-clock time keeps its offset when it meets a timestamptz.
  const ambiguous = grid.axis === 'wall' && instantsOf(grid.timeZone, Number(bound)).length !== 1;
  return compared && ambiguous ? text : `(${text}::${boundType})`;
}

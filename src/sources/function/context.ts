import { createHash } from 'node:crypto';
import type { SourceContext } from '../../pipeline/config';
import { formatBound } from '../../windows/bounds';
import type { Reading } from '../source';

export function contextOf({ db, grid, window: { span, key }, now, seed }: Reading): SourceContext {
  return {
    start: span ? formatBound(grid, span.lo) : '',
    end: span ? formatBound(grid, span.hi) : '',
    key: key ?? '',
    now: new Date(now),
    random: seededRandom(seed),
    signal: db.signal,
  };
}

const BLOCK_BYTES = 6 * 256;

/** Tables hold what this returns, so the sequence for a seed must never change. */
function seededRandom(seed: number): () => number {
  let block = Buffer.alloc(0);
  let drawn = 0;
  return () => {
    const offset = drawn % BLOCK_BYTES;
    if (offset === 0)
      block = createHash('shake128', { outputLength: BLOCK_BYTES }).update(`${seed} ${drawn}`).digest();
    drawn += 6;
    return block.readUIntBE(offset, 6) / 2 ** 48;
  };
}

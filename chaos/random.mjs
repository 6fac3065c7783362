import { createHash } from 'node:crypto';

/** A seeded stream of choices. Each part of the harness names its own, so that one cannot shift another's. */
export function randomStream(seed, name) {
  let drawn = 0;
  const fraction = () =>
    createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  /** Both ends are included. */
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (share) => fraction() < share,
    pick: (items) => items[between(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => [fraction(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { FAULTS } from './faults.mjs';
import { within } from './waiting.mjs';

const GAP_MS = [50, 400];
const STALL_MS = 180_000;

/** Injects `count` faults, and counts in `hits` only those that struck running work. Resolves when all have healed. */
export async function injectFaults(scene, count, hits, signal) {
  const { cluster, random, damage } = scene;
  const deck = deal(count, random);
  const healing = new Map();
  const isPossible = ({ takesWorker, alone }) =>
    !(takesWorker && cluster.serving.length < 2) &&
    !(alone && [...healing.values()].some((other) => other.alone));
  const aim = () => deck.some(isPossible) && random.pick(cluster.loads);

  for (let lastHit = Date.now(); deck.length > 0 && !signal.aborted;) {
    if (Date.now() - lastHit > STALL_MS) {
      damage('hung', `no window has made progress for ${STALL_MS / 1000} s`);
      break;
    }
    for (const worker of cluster.workers.filter(({ crashed }) => crashed)) {
      scene.crashed(worker, await worker.stop('SIGKILL'));
      await worker.start(cluster.release);
    }
    // The aim is taken anew after the wait, because a strike must follow it at once.
    const load = (await within(1000, aim)) && aim();
    if (!load) continue;
    const [fault] = deck.splice(deck.findIndex(isPossible), 1);
    const { missed, healed } = await fault.strike(scene, load);
    if (healed) {
      const tracked = healed
        .catch((error) => damage('unhealed', `${fault.name}: ${error.message}`))
        .finally(() => healing.delete(tracked));
      healing.set(tracked, fault);
    }
    if (missed) deck.splice(3, 0, fault);
    else {
      hits[fault.name] = (hits[fault.name] ?? 0) + 1;
      lastHit = Date.now();
    }
    await sleep(random.between(...GAP_MS));
  }
  await Promise.all(healing.keys());
}

/** Every kind once, and the rest by their shares. */
function deal(count, random) {
  const byShare = FAULTS.flatMap((fault) => Array(fault.share - 1).fill(fault));
  const deck = random.shuffle(FAULTS);
  while (deck.length < count) deck.push(...random.shuffle(byShare));
  return random.shuffle(deck.slice(0, count));
}

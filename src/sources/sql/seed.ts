import type { Reading } from '../source';

/** The generator belongs to the session, so whoever has the connection next could predict its `random()`. */
const RESEED = `select setseed(('x' || right(gen_random_uuid()::text, 12))::bit(48)::int8 / 2 ^ 48)`;

/** Runs `work` with `random()` seeded for the window. Call it inside a transaction. */
export async function seeded<T>({ db, seed }: Reading, work: () => Promise<T>): Promise<T> {
  // Tables hold values drawn from this seed, so its recipe must never change.
  await db.batch(['savepoint seeded', `select setseed(${seed} / 2 ^ 31)`]);
  try {
    const result = await work();
    await db.batch([RESEED, 'release seeded']);
    return result;
  } catch (error) {
    await db
      .batch(['rollback to seeded', RESEED, 'release seeded'])
      .catch((failure: unknown) => db.abort(failure));
    throw error;
  }
}

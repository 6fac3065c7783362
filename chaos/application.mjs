import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, DAYS } from './model.mjs';

/** Writes to the table `shared` while it is loaded, and afterwards looks for every write that it was told had committed. */
export class Application {
  #inserted = [];
  /** For each loaded row, the boss that it was last given. Null while an answer is missing. */
  #bosses = new Map();

  constructor(cluster, damage) {
    Object.assign(this, { cluster, damage });
  }

  get writes() {
    return this.#inserted.length + this.#bosses.size;
  }

  async write(random, signal) {
    const attempt = (text, values) => this.cluster.sql(text, values).catch(() => []);
    for (let id = -1; !signal.aborted; id--, await sleep(150)) {
      const [day, email] = [dateOf(random.between(0, DAYS - 1)), `own${id}`];
      const [own] = await attempt('insert into shared values ($1, $2, 0, 0, $3) returning id', [
        day,
        id,
        email,
      ]);
      const [loaded] = await attempt('select id from shared_loaded order by random() limit 1');
      if (own) this.#inserted.push(id);
      if (!own || !loaded) continue;
      const [updated] = await attempt('update shared set boss = $2 where id = $1 returning id', [
        loaded.id,
        email,
      ]);
      this.#bosses.set(loaded.id, updated ? email : null);
    }
  }

  async check() {
    const stored = new Map(
      (await this.cluster.sql('select id, boss from shared')).map(({ id, boss }) => [id, boss]),
    );
    for (const id of this.#inserted)
      if (!stored.has(id)) this.damage('lost', `the application's row ${id} is gone`);
    for (const [id, boss] of this.#bosses)
      if (boss && stored.get(id) !== boss)
        this.damage('lost', `the application's change to row ${id} is gone`);
    const repeated = await this.cluster.sql(
      `select id from shared_audit where operation <> 'UPDATE' group by 1 having count(*) > 1`,
    );
    for (const { id } of repeated) this.damage('doubled', `the audit trigger saw row ${id} come or go twice`);
  }
}

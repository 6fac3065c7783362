import { setTimeout as sleep } from 'node:timers/promises';
import { TABLES } from './model.mjs';

const ATOMIC = TABLES.filter(({ atomic }) => atomic);

/** Reports each read that saw a part of an atomic run. Rows bear the id of the run that wrote them. */
export class Cutovers {
  /** The distinct things seen, each `[table, { day: load id }]` as JSON. */
  #sights = new Set();

  constructor(cluster, damage) {
    Object.assign(this, { cluster, damage });
  }

  async watch(isolation, random, signal) {
    for (; ATOMIC.length > 0 && !signal.aborted; await sleep(40)) {
      const { name } = random.pick(ATOMIC);
      const reader = TABLES.find(({ upstream }) => upstream === name)?.name ?? name;
      const rows = (table) => `(select day, id, version from ${table})`;
      // The oracle's readers report a table that cannot be read.
      const results = await this.cluster.tables
        .query(
          `begin isolation level ${isolation}; select pg_sleep(${random.between(0, 30) / 1000});
           select (select json_object_agg(day, load_id order by day) from (select distinct day, load_id from ${name}) w) as writers,
             not exists (${rows(name)} except ${rows(reader)}) as followed;
           commit`,
        )
        .catch(() => undefined);
      const { writers, followed = true } = results?.[2].rows[0] ?? {};
      if (!followed) this.damage('partial', `${name} at ${isolation} was ahead of ${reader}`);
      if (writers) this.#sights.add(JSON.stringify([name, writers]));
    }
  }

  /** Each sight must be the table as the last run that it shows left it. Returns how many runs cut over. */
  async check() {
    const writes = await this.cluster.sql(
      `select pipeline, label, load_id from _backfill.receipts join _backfill.steps using (run, step) join _backfill.runs using (run)
       where outcome = 'written' order by published`,
    );
    for (const [name, seen] of [...this.#sights].map((sight) => JSON.parse(sight))) {
      const own = writes.filter(({ pipeline }) => pipeline === name);
      const last = own.findLastIndex(({ load_id }) => Object.values(seen).includes(load_id));
      const whole = Object.fromEntries(own.slice(0, last + 1).map(({ label, load_id }) => [label, load_id]));
      if (Object.keys({ ...seen, ...whole }).some((day) => seen[day] !== whole[day]))
        this.damage(
          'partial',
          `${name} was seen as ${JSON.stringify(seen)}, not as ${JSON.stringify(whole)}`,
        );
    }
    const runs = await this.cluster.sql(
      `select run_id, status, cut_over, exists (select from _backfill.receipts where run = r.run and outcome = 'written') as wrote
       from _backfill.runs r where input->>'atomic' = 'true'`,
    );
    for (const { run_id, status } of runs.filter((run) => run.wrote && run.status !== 'completed'))
      this.damage('partial', `run ${run_id} is ${status}, and wrote rows`);
    return runs.filter(({ cut_over }) => cut_over).length;
  }
}

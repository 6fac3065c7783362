import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { daily, days, trigger, useDirectRuns } from '../support/direct';

// Draws a table, a mode and a few operations. A long trial:
//   SEQUENCES=5000 SEED=1 npm test -- real-tables
const SEQUENCES = Number(process.env.SEQUENCES ?? 20);
const SEED = Number(process.env.SEED ?? 20250131);

const t = useDirectRuns();
const sometimes = fc.nat(2).map((n) => n === 0);
const day = fc.constantFrom(1, 2);
const SUPPLIED = 'day, k, v, note, rank, boss';
const WHOLE = `${SUPPLIED}, own, twice, double`;

const KEYS = {
  int: (n) => `${n}`,
  citext: (n, other) => `${other ? 'K' : 'k'}${n}`,
  numeric: (n, other) => `${n}.0${other ? '0' : ''}`,
  'text collate folded': (n, other) => `${other ? 'K' : 'k'}${n}`,
};
const TRIGGERS = {
  normalising: trigger('normalising', 'before insert or update', 'new.note = lower(new.note)'),
  touching: trigger('touching', 'before update', 'new.at = clock_timestamp()'),
  after: trigger(
    'filling',
    'after insert or update of v',
    'update dst set twice = v * 2 where own = new.own',
  ),
  auditing: trigger('auditing', 'after insert or update or delete', 'insert into audit values (tg_op)'),
};

const table = fc.record({
  keyType: fc.constantFrom(...Object.keys(KEYS)),
  triggers: fc.oneof(fc.constant([]), fc.subarray(Object.keys(TRIGGERS)), fc.subarray(Object.keys(TRIGGERS))),
  primaryKey: fc.boolean(),
  uniqueRank: sometimes,
  selfReference: sometimes,
  partitioned: sometimes,
  identity: fc.boolean(),
  suppliesAt: sometimes,
});
const target = fc.constantFrom(
  {},
  { key: ['k'] },
  { strategy: 'swap' },
  { mode: 'upsert', key: ['k'] },
  { mode: 'upsert', key: ['k'], latestBy: 'v' },
  { mode: 'upsert', key: ['day', 'k'] },
  { mode: 'update', key: ['k'] },
  { mode: 'append' },
  { mode: 'append', key: ['day', 'k'] },
);
const row = fc.record({
  n: fc.integer({ min: 1, max: 4 }),
  other: sometimes,
  v: fc.integer({ min: 1, max: 3 }),
  note: fc.constantFrom('a', 'a', 'b', 'B'),
  rank: fc.integer({ min: 1, max: 4 }),
  boss: fc.nat(5),
});
/** One window's rows, sound among themselves. */
const rows = fc
  .uniqueArray(row, { selector: ({ n }) => n, minLength: 1, maxLength: 4 })
  .map((drawn) =>
    drawn.filter(({ rank }, index) => drawn.findIndex((rival) => rival.rank === rank) === index),
  );
const load = fc.record({
  source: fc.record({ 1: rows, 2: rows }),
  range: fc.constantFrom([1], [1], [2], [1, 2]),
  before: fc.option(day, { freq: 2 }),
  during: fc.option(fc.record({ day, afterMs: fc.nat(12) }), { freq: 2 }),
});
const sequence = fc.record({
  table,
  target,
  seeded: fc.option(rows),
  loads: fc.array(load, { minLength: 2, maxLength: 3 }),
  afterwards: fc.oneof(fc.constant(null), day),
});

function definition({ keyType, triggers, primaryKey, uniqueRank, selfReference, partitioned, identity }) {
  const scoped = (column) => (partitioned ? `day, ${column}` : column);
  const partitions = [1, 2].map(
    (n) =>
      `create table dst_${n} partition of dst for values from ('2025-01-0${n}') to ('2025-01-0${n + 1}');`,
  );
  return `drop table if exists dst, audit; drop function if exists normalising, touching, filling, auditing; create table audit (op text);
    create table dst (day date, k ${keyType}, v int, note text, rank int, boss ${keyType}, at timestamptz, twice int,
      own ${identity ? 'int generated always as identity' : 'serial'}, double int generated always as (v * 2) stored
      ${primaryKey || selfReference ? `, primary key (${scoped('k')})` : ''} ${uniqueRank ? `, unique (${scoped('rank')})` : ''}
      ${selfReference ? `, foreign key (${scoped('boss')}) references dst` : ''}) ${partitioned ? 'partition by range (day)' : ''};
    ${partitioned ? partitions.join('') : ''} ${triggers.map((name) => TRIGGERS[name]).join('')}`;
}

function minus(items, others) {
  const left = [...others];
  return items.filter((item) => !left.includes(item) || !left.splice(left.indexOf(item), 1));
}

class Trial {
  applicationRows = 0;
  /** The runs that can be undone, with the rows that each took and left. */
  writes = [];

  constructor({ table, target }) {
    Object.assign(this, { table, target, mode: target.mode ?? 'overwrite' });
    const strategy =
      target.strategy &&
      (table.partitioned && table.triggers.length === 0 && !table.selfReference ? 'swap' : 'auto');
    const source = { rows: ({ start }) => (this.onRead?.(), this.records(Number(start[9]))) };
    this.pipeline = daily(source, { target: { table: 'dst', ...target, strategy } });
  }

  /** A row as all that an undo restores, and as what the source supplies. A touched time is neither. */
  get projections() {
    const at = this.table.triggers.includes('touching') ? '' : ', at';
    return `row(${WHOLE}${at})::text as whole, row(${SUPPLIED}${this.table.suppliesAt ? at : ''})::text as supplied,
      row(${SUPPLIED}${this.table.suppliesAt ? ', at' : ''})::text as timed`;
  }

  records(day, drawn = this.source[day]) {
    const spell = KEYS[this.table.keyType];
    return drawn.map(({ n, other, boss, ...rest }) => ({
      ...rest,
      day: `2025-01-0${day}`,
      k: spell(n, other),
      boss: drawn[boss] ? spell(drawn[boss].n) : null,
      ...(this.table.suppliesAt && { at: '2020-01-01Z' }),
    }));
  }

  insert(records) {
    return `insert into dst (${SUPPLIED}) select ${SUPPLIED} from json_populate_recordset(null::dst, '${JSON.stringify(records)}')`;
  }

  async look() {
    const found = await t.sql(`select ${this.projections},
      concat(xmin, ctid, at, (select count(*) from audit)) as version, extract(day from day)::int as day, rank from dst order by 1`);
    const side = (name) => found.map((row) => row[name]);
    return { found, whole: side('whole'), supplied: side('supplied'), timed: side('timed') };
  }

  /** The application inserts a row of its own. */
  async applicationWrites(day) {
    const rank = 100 + this.applicationRows++;
    const k = KEYS[this.table.keyType](rank);
    const twice = this.table.triggers.includes('after') ? 2 : null;
    const [written] = await t.sql(
      `insert into dst (day, k, v, rank, twice) values ('2025-01-0${day}', '${k}', 1, ${rank}, ${twice})
       returning ${this.projections}`,
    );
    for (const write of this.writes) write.disturbed = true;
    return written;
  }

  async load({ source, range, before: earlier, during }) {
    this.source = source;
    if (earlier) await this.applicationWrites(earlier);
    const before = await this.look();
    let intruding;
    this.onRead = () =>
      during && (intruding ??= sleep(during.afterMs).then(() => this.applicationWrites(during.day)));
    const { summary, failures } = await t.run(this.pipeline, days(range[0], range.at(-1)));
    const intruder = await intruding;
    this.onRead = undefined;
    if (intruder) for (const side of ['whole', 'supplied', 'timed']) before[side].push(intruder[side]);
    const after = await this.look();
    const [gone, came] = [minus(before.whole, after.whole), minus(after.whole, before.whole)];
    if (summary.windows.written === 0) expect([gone, came]).toEqual([[], []]);
    else this.writes.push({ runId: summary.runId, gone, came, disturbed: Boolean(intruder) });
    if (this.mode !== 'overwrite')
      expect(after.found.filter(({ rank }) => rank >= 100)).toHaveLength(this.applicationRows);
    await this.checkCounts(summary, before, after, range);
    for (const failure of failures) await this.checkRefusal(failure, range);
    if (failures.length > 0) return;
    for (const day of range) await this.checkRows(day, after);
    // An overwrite rightly removes a row that the application wrote after it.
    if (intruder && this.mode === 'overwrite') return;
    const again = await t.load(this.pipeline, days(range[0], range.at(-1)));
    expect([again.windows.unchanged, (await this.look()).found]).toEqual([range.length, after.found]);
  }

  async checkCounts({ loadId, strategies }, before, after, range) {
    const [{ added, changed, removed }] = await t.sql(
      `select sum(added)::int as added, sum(changed)::int as changed, sum(removed)::int as removed
       from _backfill.receipts join _backfill.runs using (run) where load_id = $1`,
      [loadId],
    );
    expect(added - removed).toBe(after.whole.length - before.whole.length);
    // A swap replaces equal rows too, and two windows may both write one row.
    if (range.length > 1 || strategies.some(({ strategy }) => strategy === 'swap')) return;
    // A row may count as changed or not if all that differs is a supplied time that a trigger replaced.
    // On any other table the two bounds are equal.
    expect(added + changed).toBeGreaterThanOrEqual(minus(after.supplied, before.supplied).length);
    expect(added + changed).toBeLessThanOrEqual(minus(after.timed, before.timed).length);
  }

  async checkRows(day, { found }) {
    const lower = this.table.triggers.includes('normalising');
    const wanted = this.records(day).map((record) => ({
      ...record,
      note: lower ? record.note.toLowerCase() : record.note,
    }));
    const given = `json_populate_recordset(null::dst, '${JSON.stringify(wanted)}')`;
    if (this.mode === 'update') return;
    if (this.target.key && this.mode !== 'overwrite')
      return expect(
        await t.sql(`select from ${given} s where not exists (select from dst t where t.k = s.k)`),
      ).toEqual([]);
    const expected = (await t.sql(`select ${this.projections} from ${given}`)).map(
      ({ supplied }) => supplied,
    );
    const stored = found.filter((row) => row.day === day && row.rank < 100).map(({ supplied }) => supplied);
    expect([minus(expected, stored), this.mode === 'overwrite' ? minus(stored, expected) : []]).toEqual([
      [],
      [],
    ]);
  }

  /** A refusal needs a reason: a trigger that hides a row from its rerun, or a constraint that plain SQL would break too. */
  async checkRefusal({ window, code, message }, range) {
    const { triggers, primaryKey, uniqueRank, selfReference, suppliesAt } = this.table;
    if (code === 'unrepeatable') {
      const hides =
        triggers.includes('normalising') ||
        (suppliesAt && triggers.includes('touching') && triggers.includes('after'));
      return expect([this.mode, this.target.key, hides, message]).toEqual([
        'append',
        undefined,
        true,
        expect.stringMatching(/the trigger/),
      ]);
    }
    expect([code, primaryKey || uniqueRank || selfReference]).toEqual([
      expect.stringMatching(/duplicate_key|bad_row/),
      true,
    ]);
    if (this.mode !== 'overwrite' || range.length > 1) return;
    const plain = `delete from dst where day = '${window}'; ${this.insert(this.records(Number(window[9])))}`;
    await expect(t.sql(plain)).rejects.toMatchObject({ code: expect.stringMatching(/^23/) });
  }

  async undoAll() {
    for (const { runId, gone, came, disturbed } of this.writes.toReversed()) {
      const before = await this.look();
      const { failures, windows } = await t.undo(runId);
      const after = await this.look();
      if (failures.length === 0) {
        expect(after.whole.toSorted()).toEqual([...minus(before.whole, came), ...gone].sort());
        continue;
      }
      // Only an overwrite answers for the application's rows in its window.
      expect([failures[0], disturbed, this.mode]).toMatchObject([
        { code: 'undo_conflict' },
        true,
        'overwrite',
      ]);
      const theirs = before.found.filter(({ rank }) => rank >= 100).map(({ whole }) => whole);
      return expect(minus(windows.restored === 0 ? before.whole : theirs, after.whole)).toEqual([]);
    }
  }
}

test(
  'on any table, a rerun changes nothing, the counts are true and an undo restores the rows, or else the load is refused',
  async () => {
    await t.sql(
      `create extension citext; create collation folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`,
    );
    let played = 0;
    const property = fc.asyncProperty(sequence, async (drawn) => {
      if (played++ % 20 === 0) await t.sql('drop schema if exists _backfill cascade');
      await t.sql(definition(drawn.table));
      const trial = new Trial(drawn);
      if (drawn.seeded) await t.sql(trial.insert(trial.records(1, drawn.seeded)));
      for (const load of drawn.loads) await trial.load(load);
      if (drawn.afterwards) await trial.applicationWrites(drawn.afterwards);
      await trial.undoAll();
    });
    await fc.assert(property, {
      seed: SEED,
      numRuns: SEQUENCES,
      endOnFailure: true,
      includeErrorInReport: true,
    });
  },
  300_000 + SEQUENCES * 5000,
);

import { copyDaily, JAN_1_TO_3, useInProcess } from '../support/backfill';
import { useUndo } from './undoing';

const { t, undoAll } = useUndo(useInProcess());

const CHANGE_SOURCE = `update src set v = v + 1 where id % 2 = 0; delete from src where id = 3;
  insert into src values ('2025-01-02', 10, 100), ('2025-01-03', 11, null)`;
const COLUMNS = `day date, id int, v int, serial_no int generated always as identity, twice int generated always as (v * 2) stored,
  load_id text, born timestamptz default clock_timestamp(), notes json default '{"a":  1.0}'`;

describe.each([
  ['overwrite by rewrite', { strategy: 'rewrite', key: ['id'] }],
  ['overwrite by rewrite, without a key', { strategy: 'rewrite' }],
  ['overwrite by swap', { strategy: 'swap', key: ['id'] }],
  ['overwrite by swap, without a key', { strategy: 'swap' }],
  ['upsert', { mode: 'upsert', key: ['id'] }],
  ['upsert on a key that holds the window', { mode: 'upsert', key: ['day', 'id'] }],
  ['update', { mode: 'update', key: ['id'] }],
  ['append', { mode: 'append', key: ['id'] }],
  ['append, without a key', { mode: 'append' }],
])('%s', (_name, target) => {
  const pipeline = copyDaily({ ...target, loadIdColumn: 'load_id' });
  beforeEach(async () => {
    await t.sql(
      `create table dst (${COLUMNS}) ${target.strategy === 'swap' ? 'partition by range (day)' : ''}`,
    );
    if (target.mode === 'update') await t.sql('insert into dst (day, id) select day, id from src');
  });

  test('an undo gives back the first load exactly, and can itself be undone, again and again', async () => {
    const empty = await t.dump('dst');
    const first = await t.load(pipeline, JAN_1_TO_3);
    const before = await t.dump('dst');
    await t.sql(CHANGE_SOURCE);
    const second = await t.load({ ...pipeline, version: 2 }, JAN_1_TO_3);
    const after = await t.dump('dst');
    expect(after).not.toEqual(before);

    const { runId } = await undoAll(second.runId);
    expect(await t.dump('dst')).toEqual(before);
    await undoAll(runId);
    expect(await t.dump('dst')).toEqual(after);
    await undoAll(second.loadId);
    expect(await t.dump('dst')).toEqual(before);
    await undoAll(first.runId);
    expect(await t.dump('dst')).toEqual(empty);
  });

  test('columns added before and after the run do not spoil the undo', async () => {
    await t.load(pipeline, JAN_1_TO_3);
    await t.sql(`alter table dst add early int; update dst set early = id; ${CHANGE_SOURCE}`);
    const before = await t.dump(`(select *, 'x' as late from dst)`);
    const { runId } = await t.load(pipeline, JAN_1_TO_3);
    await t.sql(`alter table dst add late text not null default 'x', alter id type bigint`);
    await undoAll(runId);
    expect(await t.dump('dst')).toEqual(before);
  });
});

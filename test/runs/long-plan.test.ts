import { randomUUID } from 'node:crypto';
import { parseConfig } from '../../src/config/project';
import { planRun } from '../../src/plan/plan';
import { daily, useDirectRuns } from '../support/direct';

const t = useDirectRuns();
const IDS = Array.from({ length: 4500 }, (_, id) => id);
const byId = (lookback = 0) =>
  daily('select :start::int as id', { window: { column: 'id', size: 1, end: 4499, lookback } });

/** The ids that a run would load, in its order. */
async function plan(pipeline, input) {
  const loadId = randomUUID();
  const { first } = await planRun(
    { database: t.database, project: parseConfig({ pipelines: [pipeline] }) },
    { runId: loadId, loadId, input: { pipeline: pipeline.name, ...input }, asOf: Date.now() },
    { number: 1, signal: new AbortController().signal },
  );
  const { ids, last } = await t.value(
    `select json_build_object('ids', json_agg(lo order by ordinal), 'last', max(ordinal))
     from _backfill.plans join _backfill.runs using (run) where load_id = '${loadId}'`,
  );
  expect([first.total, last + 1]).toEqual([ids.length, ids.length]);
  return ids;
}

test('a plan of thousands of windows has each once, oldest or newest first', async () => {
  expect(await plan(byId(), { from: 0, to: 4499 })).toEqual(IDS);
  expect(await plan(byId(), { from: 0, to: 4499, newestFirst: true })).toEqual(IDS.toReversed());
});

test('a long catch-up leaves out what is loaded, and looks back from the last of it', async () => {
  await t.load(byId(), { from: 1997, to: 2000 });
  const without = (...loaded) => IDS.filter((id) => !loaded.includes(id));
  expect(await plan(byId(), {})).toEqual(without(1997, 1998, 1999, 2000));
  expect(await plan(byId(3), {})).toEqual(without(1997));
  expect(await plan(byId(3), { newestFirst: true })).toEqual(without(1997).reverse());
});

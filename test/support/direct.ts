import { parseConfig } from '../../src/pipeline/project';
import { Database } from '../../src/postgres/database';
import { runHere } from '../../src/runs/run-here';
import { verifyPipeline } from '../../src/runs/verify/verify';
import { useDatabase } from './database';

export const JAN_1 = { from: '2025-01-01', to: '2025-01-01' };

/** A daily pipeline into `dst`, from SQL or from any other source. */
export function daily(source, rest = {}) {
  return {
    name: 'daily',
    window: { column: 'day', every: 'day' },
    source: typeof source === 'string' ? { sql: source } : source,
    target: { table: 'dst' },
    ...rest,
  };
}

/** A database in which pipelines are run and verified without Temporal. */
export function useDirectRuns() {
  afterAll(() => database.close());
  const base = useDatabase();
  const database = Database.open(base.url);
  const within = (pipeline, input, work, through = database) =>
    work(
      { database: through, project: parseConfig({ pipelines: [pipeline] }) },
      { pipeline: pipeline.name, ...input },
    );
  const t = {
    ...base,
    database,
    run: (pipeline, input = JAN_1, through = database) => within(pipeline, input, runHere, through),
    verify: (pipeline, input = JAN_1, through = database) => within(pipeline, input, verifyPipeline, through),
    /** Like `run`, and fails the test unless every window loads. */
    async load(pipeline, input = JAN_1) {
      const { summary, failures } = await t.run(pipeline, input);
      expect(failures).toEqual([]);
      return summary;
    },
  };
  return t;
}

import { parseConfig } from '../../src/config/project';
import { Database } from '../../src/postgres/database';
import { undoRun } from '../../src/recovery/undo/undo';
import { preflightPipeline } from '../../src/inspect/preflight';
import { readStatus } from '../../src/inspect/status';
import { runInProcess } from '../../src/run/in-process';
import { verifyPipeline } from '../../src/inspect/verify/verify';
import { until, useDatabase } from './database';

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

/** A daily pipeline that copies `src` to `dst`. */
export function copying(target = {}, rest = {}) {
  return daily('select * from src where day >= :start and day < :end', {
    target: { table: 'dst', ...target },
    ...rest,
  });
}

export const days = (from, to = from) => ({ from: `2025-01-0${from}`, to: `2025-01-0${to}` });

/** SQL for a row trigger on `dst`, such as `trigger('touch', 'before update', 'new.at = now()')`. */
export function trigger(name, when, body, returns = 'coalesce(new, old)') {
  return `create function ${name}() returns trigger language plpgsql as $$ begin ${body}; return ${returns}; end $$;
    create trigger ${name} ${when} on dst for each row execute function ${name}();`;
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
    run: (pipeline, input = JAN_1, through = database) => within(pipeline, input, runInProcess, through),
    verify: (pipeline, input = JAN_1, through = database) => within(pipeline, input, verifyPipeline, through),
    undo: (id, through = database) => through.use((db) => undoRun(db, id)),
    /** Like `undo`, and fails the test unless every window is put back. */
    async undoAll(id) {
      const result = await t.undo(id);
      expect(result.failures).toEqual([]);
      return result;
    },
    /** The state of each window. */
    states: (pipeline, input = JAN_1) =>
      within(pipeline, input, async ({ project }, range) => {
        const { windows } = await database.use((db) => readStatus(db, project, project.pipelines[0], range));
        return windows.map(({ state }) => state);
      }),
    /** What `check` says of the first pipeline. */
    async check(pipelines, through = database) {
      const project = parseConfig({ pipelines: [pipelines].flat() });
      const findings = await through.use((db) => preflightPipeline(db, project, project.pipelines[0]));
      return findings.map(({ level, message }) => `${level}: ${message}`).join('\n');
    },
    /** Waits until some statement of a run is waiting for a lock. */
    blocked: () =>
      until(() =>
        base.value(`select max(pid) from pg_stat_activity
          where datname = current_database() and application_name like 'backfill %' and wait_event_type = 'Lock'`),
      ),
    /** Like `run`, and fails the test unless every window loads. */
    async load(pipeline, input = JAN_1) {
      const { summary, failures } = await t.run(pipeline, input);
      expect(failures).toEqual([]);
      return summary;
    },
  };
  return t;
}

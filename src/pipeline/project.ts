import { z } from 'zod';
import { BackfillError } from '../errors';
import { names, suggestion } from '../text';
import { describeIssues } from './fields';
import { graphFaults } from './graph';
import { configSchema, type Pipeline, type Project } from './schema';

/** Validates a config, and reports all its faults at once. */
export function parseConfig(config: unknown, folder: string = process.cwd()): Project {
  const result = configSchema.safeParse(config);
  if (!result.success) throw invalid(describeIssues(result.error, (path) => placeOf(config, path)));
  const pipelines = result.data.pipelines.map((pipeline) => ({ ...pipeline, folder }));
  const faults = [
    ...pipelines.flatMap((pipeline) => pipelineFaults(pipeline).map((fault) => `${pipeline.name}: ${fault}`)),
    ...graphFaults(pipelines),
  ];
  if (faults.length > 0) throw invalid(faults);
  return { ...result.data, pipelines };
}

export function findPipeline({ pipelines }: Project, name: string): Pipeline {
  const found = pipelines.find((pipeline) => pipeline.name === name);
  if (found) return found;
  const known = pipelines.map((pipeline) => pipeline.name);
  const hint = suggestion(name, known) || `; the config has ${names(known) || 'none'}`;
  throw new BackfillError('bad_input', `there is no pipeline ${names([name])}${hint}`);
}

/** The tables that a pipeline's `after` stands for. */
export function upstreamTables(project: Project, { after }: Pipeline): string[] {
  return after.map((entry) =>
    'table' in entry ? entry.table : findPipeline(project, entry.pipeline).target.table,
  );
}

export function timeZoneOf({ window: { range } }: Pipeline): string {
  return range?.kind === 'time' ? range.timeZone : 'UTC';
}

/** Settings that are each valid, but not together. */
function pipelineFaults({ window: { range, by }, target }: Pipeline): string[] {
  const { mode, key, latestBy } = target;
  const merges = mode === 'upsert' || mode === 'update';
  const named = Array.isArray(key) ? key : [];
  const rules: [broken: unknown, fault: string][] = [
    [merges && !key, `mode '${mode}' matches rows by key; set target.key`],
    [
      mode === 'update' && key === '*',
      "with key '*' an update has nothing to change; name the key's columns",
    ],
    [
      latestBy && named.length === 0,
      "target.latestBy chooses among rows with one key; name the key's columns in target.key",
    ],
    [
      latestBy && named.includes(latestBy),
      'target.latestBy is part of target.key, so it cannot choose between rows; remove it from one of them',
    ],
    [new Set(named).size < named.length, 'target.key names a column twice; name each once'],
    [
      mode !== 'overwrite' && target.strategy !== 'auto',
      `target.strategy is for mode 'overwrite'; remove it for '${mode}'`,
    ],
    [
      !merges && range && !range.column,
      `mode '${mode}' must know which rows are a window's; set window.column`,
    ],
    [
      !merges && by && !by.column,
      `mode '${mode}' must know which rows are a key's; set window.${range ? 'by.' : ''}column`,
    ],
    [
      range?.column && range.column === by?.column,
      'window.column and window.by.column are the same; name two columns',
    ],
    [
      target.loadIdColumn && named.includes(target.loadIdColumn),
      'target.loadIdColumn changes with every run; remove it from target.key',
    ],
  ];
  return rules.filter(([broken]) => broken).map(([, fault]) => fault);
}

/** Names a pipeline by its name where it has one, rather than by its position. */
function placeOf(config: unknown, path: PropertyKey[]): string {
  const [first, index, ...rest] = path;
  const name = (config as { pipelines?: ({ name?: unknown } | null)[] }).pipelines?.[Number(index)]?.name;
  if (first !== 'pipelines' || typeof name !== 'string') return z.core.toDotPath(path);
  return rest.length > 0 ? `${name}: ${z.core.toDotPath(rest)}` : name;
}

function invalid(faults: string[]): BackfillError {
  return new BackfillError(
    'bad_config',
    `the config is not valid:\n${faults.map((fault) => `  ${fault}`).join('\n')}`,
  );
}

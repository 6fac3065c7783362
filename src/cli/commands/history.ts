import { findPipeline } from '../../config/project';
import { badInput } from '../../errors';
import { readHistory, type ChangedWindow, type PastRun } from '../../inspect/history';
import { WHOLE_RUN } from '../../protocol';
import { count, names } from '../../text';
import { perform, wholeNumber, type Register } from '../command';
import type { Session } from '../session';
import {
  andMore,
  describeFailure,
  describeOutcomes,
  describeWarnings,
  EXIT,
  formatDuration,
  shellWord,
} from '../terminal/output';

interface Options {
  limit: number;
  run?: string;
}

export const history: Register = (program) => {
  const command = program
    .command('history')
    .description("list a pipeline's runs, and the repairs and undos of its table, newest first")
    .argument('<pipeline>')
    .option('--limit <n>', 'how many to list', wholeNumber, 20)
    .option('--run <run>', 'only this run, with every changed window and all offending rows');
  perform(command, 'backfill history daily_revenue --limit 5', execute);
};

async function execute(session: Session, { limit, run }: Options, name: string): Promise<number> {
  const pipeline = findPipeline(await session.project(), name);
  if (limit < 1 || limit > 1e9) throw badInput('--limit is out of range; give 1 to 1000000000');
  const database = await session.database();
  // One more than is shown tells whether there are older ones.
  const found = await database.use((db) => readHistory(db, pipeline, limit + 1, run));
  if (run !== undefined && found.length === 0)
    throw badInput(`${name} has no run ${names([run])}; leave out --run to list them`);
  const runs = found.slice(0, limit);
  const more = found.length > limit;
  session.output.result({ pipeline: name, runs, more }, [
    runs.length > 0
      ? `${name} in ${database.name}, newest first`
      : `${name} has never run in ${database.name}.`,
    ...runs.flatMap((each) => ['', describePastRun(each, name, run !== undefined).join('\n')]),
    ...(more ? ['', 'There are older ones; raise --limit to see them.'] : []),
  ]);
  return EXIT.ok;
}

const CHANGES_SHOWN = 10;
const DETAILS_SHOWN = 3;

/** Every failure is listed. Unless `inFull`, only the first changed windows and offending rows are. */
function describePastRun(run: PastRun, pipeline: string, inFull: boolean): string[] {
  const { runId, loadId, status, startedAt, closedAt, windows, changed, failures, warnings } = run;
  const took = closedAt ? ` after ${formatDuration(Date.parse(closedAt) - Date.parse(startedAt))}` : '';
  const outcomes = describeOutcomes(windows);
  const shown = inFull ? changed : changed.slice(0, CHANGES_SHOWN);
  const inDetail = `backfill history ${shellWord(pipeline)} --run ${shellWord(loadId)}`;
  return [
    `${startedAt.slice(0, 19)}Z  ${runId}  ${status}${took}`,
    `  ${purposeOf(run, pipeline)}${loadId === runId ? '' : `, load id ${loadId}`}`,
    `  ${count(windows.total, 'window')}${outcomes ? `: ${outcomes}` : ''}`,
    ...shown.map((change) => `  changed ${describeChange(change)}`),
    ...andMore(changed.length - shown.length, 'changed window', inDetail),
    ...describeWarnings(warnings),
    ...failures.flatMap(({ window, detail, ...failure }, index) =>
      describeFailure(
        window === WHOLE_RUN ? '  failed' : `  failed ${window}`,
        failure,
        inFull || index < DETAILS_SHOWN ? detail : null,
        inFull,
      ),
    ),
  ];
}

function purposeOf({ kind, subject, input }: PastRun, pipeline: string): string {
  if (kind !== 'run') return `${kind} of ${subject}`;
  if (subject !== pipeline) return `run downstream of ${subject}`;
  const given = (input ?? {}) as Partial<Record<string, string | number | string[] | null>>;
  const flags = ['from', 'to', 'keys', 'only'].flatMap((flag) => {
    const value = given[flag] ?? null;
    return value === null ? [] : [`--${flag} ${shellWord(String(value))}`];
  });
  return flags.length > 0 ? `run ${flags.join(' ')}` : input ? 'catch-up run' : 'run';
}

function describeChange({ window, ...rows }: ChangedWindow): string {
  const parts = Object.entries(rows).filter(([, amount]) => amount > 0);
  return `${window}: ${parts.map(([verb, amount]) => `${count(amount, 'row')} ${verb}`).join(', ')}`;
}

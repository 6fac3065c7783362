import { badInput } from '../../errors';
import {
  readStatuses,
  STATES,
  type PipelineStatus,
  type State,
  type WindowStatus,
} from '../../inspect/status';
import { validateRun } from '../../plan/plan';
import { sum } from '../../sum';
import { count, figure } from '../../text';
import { perform, type Register } from '../command';
import type { Session } from '../session';
import { drawCalendar, MARKS } from '../terminal/calendar';
import { EXIT, indent, shellWord } from '../terminal/output';

interface Options {
  from?: string;
  to?: string;
  keys?: string;
}

export const status: Register = (program) => {
  const command = program
    .command('status')
    .description('show which windows are done, partial, stale, missing or failed')
    .argument('[pipeline]', 'default: all')
    .option('--from <period>', 'the first period or id to show')
    .option('--to <period>', 'the last period or id to show')
    .option('--keys <a,b>', 'only these keys');
  perform(command, 'backfill status daily_revenue --from 2025-01', execute);
};

async function execute(session: Session, options: Options, name?: string): Promise<number> {
  const project = await session.project();
  if (name === undefined && Object.keys(options).length > 0)
    throw badInput('--from, --to and --keys are for one pipeline; name it');
  const asked = (name === undefined ? project.pipelines : [{ name }]).map((each) =>
    validateRun(project, { pipeline: each.name, ...options }),
  );
  const database = await session.database();
  const { pipelines, errors } = await database.use((db) => readStatuses(db, project, asked));
  if (name !== undefined && errors[0]) throw errors[0].error;
  session.output.result(
    {
      database: database.name,
      pipelines,
      errors: errors.map(({ pipeline, error }) => ({ pipeline, code: error.code, message: error.message })),
    },
    [
      `Database ${database.name}`,
      ...pipelines.flatMap((each) => ['', describeStatus(each, options).join('\n').trimEnd()]),
      ...errors.flatMap(({ pipeline, error }) => ['', `${pipeline}: error: ${error.message}`]),
    ],
  );
  return errors.length > 0 ? EXIT.usage : EXIT.ok;
}

const STRETCHES_SHOWN = 5;

/** Neighbouring windows of one key that are in the same state for the same reason. */
interface Stretch {
  first: WindowStatus;
  last: WindowStatus;
  length: number;
}

/** `range` is what the status was narrowed by, so that the suggested run loads no more than is shown. */
export function describeStatus(status: PipelineStatus, range: object = {}): string[] {
  const { pipeline, table, counts, openRuns, windows } = status;
  const name = shellWord(pipeline);
  const present = STATES.filter((state) => counts[state] > 0);
  const stretches = stretchesOf(windows);
  const behind = present.filter((state) => state !== 'done');
  const flags = Object.entries(range).map(([flag, value]) => ` --${flag} ${shellWord(String(value))}`);
  const body = [
    ...(counts.total === 0
      ? ['No window is due, or the config does not say where they begin and end; give --from and --to.']
      : [present.map((state) => `${MARKS[state]} ${figure(counts[state])} ${state}`).join('   '), '']),
    ...drawCalendar(windows),
    '',
    ...behind.toReversed().flatMap((state) => listStretches(state, stretches)),
    ...openRuns.map(({ runId, startedAt }) => `Run ${runId} has been open since ${startedAt}.`),
    ...(counts.failed > 0 ? [`Why they failed:  backfill history ${name}`] : []),
    ...(behind.length > 0
      ? [`To load them:     backfill run ${name}${flags.join('')} --only ${behind.join(',')}`]
      : []),
  ];
  return [
    `${pipeline}: ${count(counts.total, 'window')} of ${table}`,
    ...body.map((line) => line && indent(line, 2)),
  ];
}

function stretchesOf(windows: readonly WindowStatus[]): Stretch[] {
  const all: Stretch[] = [];
  const latest = new Map<string | null, Stretch>();
  for (const status of windows) {
    const open = latest.get(status.key);
    if (open?.last.state === status.state && open.last.reason === status.reason) {
      open.last = status;
      open.length++;
    } else {
      all.push({ first: status, last: status, length: 1 });
      latest.set(status.key, all.at(-1)!);
    }
  }
  return all;
}

function listStretches(state: State, stretches: readonly Stretch[]): string[] {
  const own = stretches.filter(({ first }) => first.state === state);
  const lines = own.slice(0, STRETCHES_SHOWN).map(({ first, last, length }) => {
    const reason = first.reason && (state === 'stale' ? `its ${first.reason} changed` : first.reason);
    const range = length > 1 ? `${first.window} … ${last.window} (${count(length, 'window')})` : first.window;
    return reason ? `${range}: ${reason}` : range;
  });
  const unlisted = sum(own.slice(STRETCHES_SHOWN), ({ length }) => length);
  if (unlisted > 0) lines.push(`and ${count(unlisted, 'more window')}; --json lists them all`);
  return lines.map((line, index) => `${(index === 0 ? state : '').padEnd(8)} ${line}`);
}

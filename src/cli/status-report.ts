import { STATES, type PipelineStatus, type State, type WindowStatus } from '../runs/status';
import { sum } from '../sum';
import { count, figure } from '../text';
import { drawCalendar, MARKS } from './calendar';
import { indent, shellWord } from './output';

const STRETCHES_SHOWN = 5;

/** Neighbouring windows of one key that are in the same state for the same reason. */
interface Stretch {
  first: WindowStatus;
  last: WindowStatus;
  length: number;
}

/** `range` is what the status was narrowed by, so that the suggested run loads no more than is shown. */
export function describeStatus(
  { pipeline, table, counts, openRuns, windows }: PipelineStatus,
  range: object = {},
): string[] {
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

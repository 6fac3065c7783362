import type { ChangedWindow, PastRun } from '../ledger/history';
import { WHOLE_RUN } from '../protocol';
import { count } from '../text';
import { andMore, describeFailure, describeOutcomes, describeWarnings } from './outcome-report';
import { formatDuration, shellWord } from './output';

const CHANGES_SHOWN = 10;
const DETAILS_SHOWN = 3;

/** Every failure is listed. Unless `inFull`, only the first changed windows and offending rows are. */
export function describePastRun(run: PastRun, pipeline: string, inFull: boolean): string[] {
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

import { hasLedger } from '../ledger/migrate';
import { readSteps } from '../ledger/steps';
import { readFailures } from '../ledger/summary';
import type { Database } from '../postgres/database';
import { WHOLE_RUN, type RunSummary } from '../protocol';
import { count } from '../text';
import { commandLine } from './command';
import { EXIT } from './exit';
import {
  andMore,
  describeFailure,
  describeOutcomes,
  describeWarnings,
  FAILURES_SHOWN,
} from './outcome-report';
import { shellWord } from './output';
import type { Session } from './session';

/** The offending rows of failed windows, by pipeline and label. They are in the ledger, never in Temporal. */
export type Details = Map<string, string | null>;

export async function readDetails(database: Database | undefined, summary: RunSummary): Promise<Details> {
  const details: Details = new Map();
  if (!database || summary.status !== 'failed') return details;
  await database
    .use(async (db) => {
      for (const step of (await hasLedger(db)) ? await readSteps(db, summary.loadId) : []) {
        for (const { window, detail } of await readFailures(db, step, FAILURES_SHOWN))
          details.set(`${step.pipeline} ${window}`, detail);
      }
    })
    // The summary is worth printing without them.
    .catch(() => undefined);
  return details;
}

export function describeRun(session: Session, summary: RunSummary, details: Details, took: string): string[] {
  const steps = [summary, ...summary.downstream];
  const reruns = steps
    .filter(({ windows }) => windows.failed > 0)
    .map(({ pipeline }) => `  ${commandLine(session, ['run', pipeline, '--only', 'failed'])}`);
  return [
    ...steps.flatMap((step) => describeStep(step, details)),
    `Run ${summary.runId} ${summary.status} after ${took}.`,
    ...(reruns.length > 0 ? ['A failed window is left as it was. Once the cause is mended:', ...reruns] : []),
  ];
}

function describeStep(
  { pipeline, windows, rows, strategies, warnings, failures }: RunSummary,
  details: Details,
): string[] {
  const counts = `${count(windows.total, 'window')} (${describeOutcomes(windows)}), ${count(rows, 'row')}`;
  return [
    ...(windows.total > 0
      ? [`${pipeline}: ${counts}`]
      : failures.length > 0
        ? []
        : [`${pipeline}: no window to load`]),
    ...strategies.map(
      ({ strategy, reason, windows: amount }) => `  ${strategy} for ${count(amount, 'window')}: ${reason}`,
    ),
    ...describeWarnings(warnings),
    ...failures
      .slice(0, FAILURES_SHOWN)
      .flatMap(({ window, ...failure }) =>
        describeFailure(
          window === WHOLE_RUN ? 'error' : `  ${window}`,
          failure,
          details.get(`${pipeline} ${window}`),
        ),
      ),
    ...andMore(windows.failed - FAILURES_SHOWN, 'failure', `backfill history ${shellWord(pipeline)}`),
  ];
}

export function exitStatusOf({ status, failures, windows }: RunSummary): number {
  if (status !== 'failed') return status === 'cancelled' ? EXIT.cancelled : EXIT.ok;
  const whole = failures.find(({ window }) => window === WHOLE_RUN);
  if (whole?.code === 'unreachable') return EXIT.unreachable;
  return whole && windows.total === 0 ? EXIT.usage : EXIT.found;
}

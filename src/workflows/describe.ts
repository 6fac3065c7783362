import { WHOLE_RUN, type RunSummary } from '../protocol';

const FAILURES_NAMED = 3;

/** Markdown for the workflow's page in Temporal's UI. */
export function describeProgress(summary: RunSummary): string {
  const steps = [summary, ...summary.downstream].map(({ pipeline, windows, rows }) => {
    const { total, written, unchanged, skipped, failed, cancelled, pending } = windows;
    const outcomes = `${written} written, ${unchanged} unchanged, ${skipped} skipped, ${failed} failed`;
    return `\`${pipeline}\`: ${total - pending - cancelled} of ${total} windows (${outcomes}), ${rows} rows`;
  });
  return [`**${summary.status}**`, ...steps].join('\n\n');
}

/** The message with which a run fails. */
export function describeFailure(summary: RunSummary): string {
  const steps = [summary, ...summary.downstream];
  const whole = summary.failures.find(({ window }) => window === WHOLE_RUN);
  if (whole) return whole.message;
  const failed = steps.reduce((sum, { windows }) => sum + windows.failed, 0);
  const total = steps.reduce((sum, { windows }) => sum + windows.total, 0);
  const reasons = steps.flatMap(({ pipeline, failures }) =>
    failures.map(({ window, code, message }) => `${pipeline} ${window}: ${code}: ${message}`),
  );
  return [`${failed} of ${total} windows failed`, ...reasons.slice(0, FAILURES_NAMED)].join('\n');
}

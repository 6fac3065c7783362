import { WHOLE_RUN, type RunSummary } from '../protocol';

const FAILURES_NAMED = 3;

/** Markdown for the workflow's page in Temporal's UI. */
export function describeProgress(summary: RunSummary): string {
  const rows = [summary, ...summary.downstream].map(({ pipeline, windows, rows }) => {
    const { total, written, unchanged, skipped, failed, cancelled, pending } = windows;
    return `| \`${pipeline}\` | ${[`${total - pending - cancelled} of ${total}`, written, unchanged, skipped, failed, rows].join(' | ')} |`;
  });
  const head = [
    '| Pipeline | Windows | Written | Unchanged | Skipped | Failed | Rows |',
    '|---|---|---|---|---|---|---|',
  ];
  return [`**${summary.status}**`, '', ...head, ...rows].join('\n');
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

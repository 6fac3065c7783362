import type { RunSummary } from '../protocol';
import { count, figure } from '../text';
import { indent } from './output';

// Lines that the reports of several commands have in common.

export const FAILURES_SHOWN = 10;
const OUTCOMES = ['written', 'unchanged', 'skipped', 'failed', 'cancelled', 'pending'] as const;

/** `1,200 written, 3 failed`. Empty when there is no window. */
export function describeOutcomes(windows: RunSummary['windows']): string {
  return OUTCOMES.filter((outcome) => windows[outcome] > 0)
    .map((outcome) => `${figure(windows[outcome])} ${outcome}`)
    .join(', ');
}

/** A failure on one line that starts with `lead`, and under it the offending rows or the cause. */
export function describeFailure(
  lead: string,
  { code, message }: { code: string; message: string },
  detail: string | null | undefined,
  withStack = false,
): string[] {
  const lines = (detail?.split('\n') ?? []).filter(
    (line) => withStack || !(/^ +at /.test(line) || message.endsWith(`threw: ${line}`)),
  );
  return [`${lead}: ${message} (${code})`, ...lines.map((line) => indent(line, 6))];
}

export function describeWarnings(warnings: readonly string[]): string[] {
  return warnings.map((warning) => `  warning: ${warning}`);
}

/** The last line of a list that was cut short by `amount` entries, if it was. */
export function andMore(amount: number, noun: string, see = '--json'): string[] {
  return amount > 0 ? [`  and ${count(amount, `more ${noun}`)}; see ${see}`] : [];
}

import type { RunSummary } from '../protocol';
import { indent } from './output';

// What the reports of a run, of its history, of a repair and of an undo have in common.

export const FAILURES_SHOWN = 10;
const OUTCOMES = ['written', 'unchanged', 'skipped', 'failed', 'cancelled', 'pending'] as const;

/** `1,200 written, 3 failed`. Empty when there is no window. */
export function describeOutcomes(windows: RunSummary['windows']): string {
  return OUTCOMES.filter((outcome) => windows[outcome] > 0)
    .map((outcome) => `${windows[outcome].toLocaleString('en-US')} ${outcome}`)
    .join(', ');
}

/** A failure on one line that starts with `lead`, and under it the offending rows. */
export function describeFailure(
  lead: string,
  { code, message }: { code: string; message: string },
  detail: string | null | undefined,
): string[] {
  return [`${lead}: ${message} (${code})`, ...(detail ? [indent(detail, 6)] : [])];
}

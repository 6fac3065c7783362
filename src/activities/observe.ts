import { Context } from '@temporalio/activity';
import type { Receipt, Slot } from '../ledger/receipts';
import type { Observer } from '../runs/slots';

/** Reports through Temporal's logger and metrics. */
export const observeWindow: Observer = {
  settled,
  threw({ step: { pipeline }, window }, { message, detail: trace }) {
    Context.current().log.warn('Source threw', { pipeline, window: window.label, reason: message, trace });
  },
};

function settled({ step, window: { label: window } }: Slot, receipt: Receipt, elapsedMs: number): void {
  const pipeline = step.pipeline!;
  const { log, metricMeter } = Context.current();
  const tags = { pipeline, outcome: receipt.outcome };
  metricMeter.createCounter('backfill_windows', undefined, 'Windows settled').add(1, tags);
  if (receipt.outcome === 'failed') {
    log.warn('Window failed', { pipeline, window, code: receipt.code, reason: receipt.message });
    return;
  }
  metricMeter
    .createHistogram('backfill_window_duration', 'int', 'ms', 'Time to load a window')
    .record(Math.round(elapsedMs), tags);
  metricMeter.createCounter('backfill_rows', undefined, 'Rows in settled windows').add(receipt.rows, tags);
  log.info('Window settled', { ...tags, window, rows: receipt.rows, elapsedMs: Math.round(elapsedMs) });
}

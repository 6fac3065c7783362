import { randomUUID } from 'node:crypto';
import { runClosed } from '../ledger/runs';
import { readFailures, type RecordedFailure } from '../ledger/summary';
import { planRun, requireStep, type RunContext } from '../plan/plan';
import { MAX_FAILURES_LISTED, type BatchRequest, type RunInput, type RunSummary } from '../protocol';
import { Batch } from './batch';
import { closeRun } from './close';

/**
 * Runs one pipeline in this process, without Temporal: a window at a time, with no retries. It is
 * for tests, and goes through the same ledger, fence and load as a real run.
 */
export async function runInProcess(
  context: RunContext,
  input: RunInput,
): Promise<{ summary: RunSummary; failures: RecordedFailure[] }> {
  const loadId = randomUUID();
  const run = { runId: `test-${loadId}`, loadId };
  const step = { loadId, step: 0 };
  const attempt = { number: 1, signal: new AbortController().signal };
  const load = (from: number, count: number, patience: BatchRequest['patience']): ReturnType<Batch['run']> =>
    new Batch(context, { ...step, from, count, patience, stopOnTrouble: false }, attempt, {
      settled: () => undefined,
      threw: () => undefined,
    }).run();
  const close = (cancelled: boolean): ReturnType<typeof closeRun> =>
    closeRun(context, { ...run, pipeline: input.pipeline, cancelled, failure: null });
  try {
    const { total } = (await planRun(context, { ...run, input, asOf: Date.now() }, attempt)).first;
    const postponed: number[] = [];
    for (let next = 0; next < total;) {
      const { handled, again, hold } = await load(next, total - next, ['key_clash']);
      if (hold) throw runClosed();
      next += handled;
      postponed.push(...again.map(({ ordinal }) => ordinal));
    }
    for (const ordinal of postponed) await load(ordinal, 1, []);
  } catch (error) {
    await close(true).catch(() => undefined);
    throw error;
  }
  const [summary] = (await close(false)).steps;
  const failures = await context.database.use(async (db) =>
    readFailures(db, await requireStep(db, step), MAX_FAILURES_LISTED),
  );
  return { summary: { ...summary!, status: failures.length > 0 ? 'failed' : 'completed' }, failures };
}

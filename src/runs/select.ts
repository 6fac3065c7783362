import type { PlannedWindow } from '../ledger/steps';
import { readRunTouches, type Touch } from '../ledger/writes';
import type { RunRequest } from '../pipeline/run-input';
import type { WindowFilter } from '../protocol';
import { instantOf } from '../windows/bounds';
import { hull, widen, type Span, type Window } from '../windows/window';
import { keysOf, requestedEnds } from './range';
import { completeSpan, conditionsOf, knownSpan, windowsIn, type Condition, type Survey } from './survey';
import { failuresOf, readersOf, spanFor, type Upstream } from './upstream';

const FILTERS: Record<WindowFilter, (condition: Condition) => boolean> = {
  missing: ({ missing }) => missing,
  failed: ({ failed }) => failed,
  partial: ({ partial }) => partial,
  stale: ({ staleInput, staleLogic }) => staleInput || staleLogic,
};

export function isCatchUp({ from, to }: Pick<RunRequest, 'from' | 'to'>): boolean {
  return from === undefined && to === undefined;
}

/** The windows that a request asks for: what is wanted, minus what is recorded. */
export async function selectWindows(
  survey: Survey,
  request: Pick<RunRequest, 'from' | 'to' | 'keys' | 'only'>,
): Promise<Window[]> {
  const { db, pipeline, layout } = survey;
  const { only } = request;
  const asked = requestedEnds(pipeline, layout, request);
  const keys = await keysOf(db, pipeline, layout, request.keys);
  // Failed and stale windows are wanted wherever an earlier range put them.
  const known = only && isCatchUp(request) ? knownSpan(survey) : null;
  const windows = windowsIn(survey, layout.ruler && (known ?? completeSpan(survey, asked)), keys);
  if (!only && !(layout.ruler && isCatchUp(request))) return windows;

  const conditions = await conditionsOf(survey, windows);
  if (only) return windows.filter((_, index) => only.some((filter) => FILTERS[filter](conditions[index]!)));
  const again = lookback(windows, conditions, pipeline.window.range!.lookback);
  return windows.filter((window, index) => {
    const { missing, failed, partial, staleInput } = conditions[index]!;
    return missing || failed || partial || staleInput || again.has(window);
  });
}

/** For each key, the last `amount` windows that were loaded complete. */
function lookback(windows: readonly Window[], conditions: readonly Condition[], amount: number): Set<Window> {
  const chosen = new Set<Window>();
  const taken = new Map<string | null, number>();
  for (let index = windows.length - 1; index >= 0; index--) {
    const window = windows[index]!;
    const { missing, partial } = conditions[index]!;
    const before = taken.get(window.key) ?? 0;
    if (before >= amount || (before === 0 && (missing || partial))) continue;
    taken.set(window.key, before + 1);
    chosen.add(window);
  }
  return chosen;
}

/**
 * The windows that read one which this run changed or failed at. Those that read an unchanged one
 * are included only if an earlier run left them stale or failed.
 */
export async function selectReaders(survey: Survey, run: number): Promise<Window[]> {
  const { db, pipeline, layout } = survey;
  const sources: { upstream: Upstream; changed: Touch[]; all: Touch[] }[] = [];
  for (const upstream of survey.upstreams) {
    if (!upstream.pipeline) continue;
    const changed = await readRunTouches(db, run, upstream.pipeline.name, ['written', 'failed']);
    sources.push({
      upstream,
      changed,
      all: [...changed, ...(await readRunTouches(db, run, upstream.pipeline.name, ['unchanged', 'skipped']))],
    });
  }
  const reach = sources.flatMap(({ upstream, all }) =>
    all.length > 0 && layout.ruler ? (reachOf(survey, upstream, all) ?? []) : [],
  );
  const windows = windowsIn(survey, hull(reach), await keysOf(db, pipeline, layout));
  const conditions = await conditionsOf(survey, windows);
  const readers = sources.map(({ upstream, changed, all }) => ({
    changed: readersOf(layout, windows, upstream, changed),
    all: readersOf(layout, windows, upstream, all),
  }));
  return windows.filter((window, index) => {
    const { failed, staleInput } = conditions[index]!;
    return readers.some(({ changed, all }) => changed(window) ?? ((failed || staleInput) && all(window)));
  });
}

/** The stretch of the reader's axis that may read any of `touches`. */
function reachOf(survey: Survey, upstream: Upstream, touches: readonly Touch[]): Span | null {
  const { layout, ends } = survey;
  const spans = touches.map((touch) => spanFor(layout.grid, upstream, touch));
  const direct = hull(spans.filter((span) => span !== null));
  if (!direct || spans.includes(null)) return knownSpan(survey) ?? direct;
  // A rolling read reaches forward, but not into windows that have yet to begin.
  const { hi } = widen(layout.ruler!, direct, 0, upstream.lookback);
  const last = ends.hi === undefined || hi <= ends.hi ? hi : ends.hi > direct.hi ? ends.hi : direct.hi;
  const first = knownSpan(survey)?.lo;
  return {
    lo: ends.lo !== undefined && first !== undefined && first > direct.lo ? first : direct.lo,
    hi: last,
  };
}

/** Adds to each window what is known of it before it loads. */
export async function annotate(survey: Survey, windows: readonly Window[]): Promise<PlannedWindow[]> {
  const { db, layout, upstreams } = survey;
  const blockers: ReturnType<typeof readersOf>[] = [];
  for (const upstream of upstreams)
    blockers.push(readersOf(layout, windows, upstream, await failuresOf(db, upstream)));
  return windows.map((window) => ({
    ...window,
    partial: isPartial(survey, window),
    blockedBy: blockers.map((read) => read(window)).find(Boolean)?.label ?? null,
  }));
}

function isPartial(
  {
    pipeline: {
      window: { range },
    },
    layout,
    ends,
    asOf,
  }: Survey,
  { span }: Window,
): boolean {
  if (!range || !span) return false;
  return range.kind === 'time'
    ? asOf < instantOf(layout.grid, span.hi) + range.delay
    : ends.hi !== undefined && span.hi >= ends.hi;
}

import type { RunRequest } from '../config/run-input';
import { readRunTouches, type Touch } from '../ledger/states';
import type { PlannedWindow } from '../ledger/steps';
import type { WindowFilter } from '../protocol';
import { instantOf } from '../windows/bounds';
import { hull, limitWindows, pagesOf, widen, type Span, type Window } from '../windows/window';
import { loadStatesOf, statesOf, type WindowState } from './states';
import { completeSpan, keysOf, knownSpan, requestedEnds, windowsIn, type Survey } from './survey';
import { failuresOf, readersOf, spanFor, type Upstream } from './upstream';

const FILTERS: Record<WindowFilter, (state: WindowState) => boolean> = {
  missing: ({ missing }) => missing,
  failed: ({ failure }) => failure !== null,
  partial: ({ partial }) => partial,
  stale: ({ staleInput, staleLogic }) => staleInput || staleLogic,
};

export function isCatchUp({ from, to }: Pick<RunRequest, 'from' | 'to'>): boolean {
  return from === undefined && to === undefined;
}

type Request = Pick<RunRequest, 'from' | 'to' | 'keys' | 'only'> & { newestFirst?: boolean };

/** A worker holds about this many windows at a time, however long the run. */
const PAGE = 500;

/** The windows that a request asks for, a page at a time: what is wanted, minus what is recorded. */
export async function* selectPages(survey: Survey, request: Request): AsyncGenerator<Window[]> {
  const { pipeline, layout, upstreams } = survey;
  const { ruler } = layout;
  const { only, newestFirst = false } = request;
  const asked = requestedEnds(pipeline, layout, request);
  const keys = await keysOf(survey, request.keys);
  // Failed and stale windows are wanted wherever an earlier range put them.
  const known = only && isCatchUp(request) ? knownSpan(survey) : null;
  const span = ruler && (known ?? completeSpan(survey, asked));
  const wantsAll = !only && !(ruler && isCatchUp(request));
  // Each page would go through all the upstream changes again.
  const paged = span && (wantsAll || upstreams.length === 0);
  const spans = paged ? pagesOf(ruler, span, keys?.length ?? 1, PAGE) : [span];
  function* pages(reversed: boolean): Generator<Window[], void> {
    let total = 0;
    for (const part of reversed ? spans.toReversed() : spans) {
      const windows = windowsIn(survey, part, keys);
      // `pagesOf` could only estimate the number.
      if (paged) limitWindows((total += windows.length));
      yield reversed ? windows.reverse() : windows;
    }
  }
  if (wantsAll) return yield* pages(newestFirst);

  const again = only ? new Set() : await lookback(survey, pages(true), keys?.length ?? 1);
  const isWanted = (state: WindowState): boolean =>
    only
      ? only.some((filter) => FILTERS[filter](state))
      : state.missing || state.failure !== null || state.partial || state.staleInput;
  for (const windows of pages(newestFirst)) {
    const states = await statesOf(survey, windows);
    yield windows.filter(({ label }, index) => isWanted(states[index]!) || again.has(label));
  }
}

export async function selectWindows(survey: Survey, request: Request): Promise<Window[]> {
  const pages: Window[][] = [];
  for await (const page of selectPages(survey, request)) pages.push(page);
  return pages.flat();
}

/** For each key, the labels of the last `window.lookback` windows that were loaded complete. */
async function lookback(survey: Survey, newestFirst: Iterable<Window[]>, keys: number): Promise<Set<string>> {
  const amount = survey.pipeline.window.range!.lookback;
  const chosen = new Set<string>();
  const taken = new Map<string | null, number>();
  for (const windows of newestFirst) {
    if (chosen.size === amount * keys) break;
    for (const [index, { missing, partial }] of (await loadStatesOf(survey, windows)).entries()) {
      const { key, label } = windows[index]!;
      const before = taken.get(key) ?? 0;
      if (before >= amount || (before === 0 && (missing || partial))) continue;
      taken.set(key, before + 1);
      chosen.add(label);
    }
  }
  return chosen;
}

/** Adds to each window what is known of it before it loads. */
export async function* annotate(
  survey: Survey,
  pages: AsyncIterable<Window[]>,
): AsyncGenerator<PlannedWindow[]> {
  const { db, layout, upstreams } = survey;
  const failures: Touch[][] = [];
  for (const upstream of upstreams) failures.push(await failuresOf(db, upstream));
  for await (const windows of pages) {
    const blockers = upstreams.map((upstream, index) =>
      readersOf(layout, windows, upstream, failures[index]!),
    );
    yield windows.map((window) => ({
      ...window,
      partial: isPartial(survey, window),
      blockedBy: blockers.map((read) => read(window)).find(Boolean)?.label ?? null,
    }));
  }
}

function isPartial({ pipeline, layout, ends, asOf }: Survey, { span }: Window): boolean {
  const { range } = pipeline.window;
  if (!range || !span) return false;
  return range.kind === 'time'
    ? asOf < instantOf(layout.grid, span.hi) + range.delay
    : ends.hi !== undefined && span.hi >= ends.hi;
}

/**
 * The windows that read one which this run changed or failed at. Those that read an unchanged one
 * are included only if an earlier run left them stale or failed.
 */
export async function selectReaders(survey: Survey, run: number): Promise<Window[]> {
  const { db, layout } = survey;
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
  const windows = windowsIn(survey, hull(reach), await keysOf(survey));
  const states = await statesOf(survey, windows);
  const readers = sources.map(({ upstream, changed, all }) => ({
    changed: readersOf(layout, windows, upstream, changed),
    all: readersOf(layout, windows, upstream, all),
  }));
  return windows.filter((window, index) => {
    const { failure, staleInput } = states[index]!;
    return readers.some(
      ({ changed, all }) => changed(window) ?? ((failure !== null || staleInput) && all(window)),
    );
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

import { readRunTouches, type Touch } from '../ledger/writes';
import { hull, widen, type Span, type Window } from '../windows/window';
import { conditionsOf } from './conditions';
import { keysOf } from './range';
import { knownSpan, windowsIn, type Survey } from './survey';
import { readersOf, spanFor, type Upstream } from './upstream';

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
    const { failure, staleInput } = conditions[index]!;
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

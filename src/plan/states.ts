import { hasLogic } from '../config/fingerprint';
import { readStates, type StoredState } from '../ledger/states';
import { readWritesSince } from '../ledger/touches';
import { openSource } from '../sources';
import type { Window } from '../windows/window';
import type { Survey } from './survey';
import { Touches } from './touches';

/** What the ledger alone says of a window. */
export interface LoadState {
  /** It has been loaded at some time, whatever became of later attempts. */
  loaded: boolean;
  missing: boolean;
  /** The code with which its last attempt failed. */
  failure: string | null;
  partial: boolean;
  /** No run changes it, so it is neither missing, failed, partial nor stale. */
  frozen: boolean;
}

/** What a window's state means today. Several may hold at once. */
export interface WindowState extends LoadState {
  /** Its files or its upstream data changed after it was loaded. */
  staleInput: boolean;
  staleLogic: boolean;
}

/** Cheaper than `statesOf`: it looks at no file and no upstream table. */
export async function loadStatesOf(survey: Survey, windows: readonly Window[]): Promise<LoadState[]> {
  return (await storedStatesOf(survey, windows)).map((state, index) =>
    loadStateOf(survey, windows[index]!, state),
  );
}

export async function statesOf(survey: Survey, windows: readonly Window[]): Promise<WindowState[]> {
  const { pipeline, layout } = survey;
  const states = await storedStatesOf(survey, windows);

  const source = openSource(pipeline);
  const oldest = states.reduce((least, state) => Math.min(least, state?.token ?? least), Infinity);
  const readers = [];
  for (const touches of oldest < Infinity ? await writesFor(survey) : [])
    readers.push(await touches.readByKeys(windows, oldest));
  const logic = new Map<string | null, boolean>();
  const found: WindowState[] = [];
  for (const [index, window] of windows.entries()) {
    const state = states[index];
    const token = state?.token ?? null;
    if (!state || token === null || survey.frozen.holds(layout.grid, window)) {
      found.push({ ...loadStateOf(survey, window, state), staleInput: false, staleLogic: false });
      continue;
    }
    const staleLogic = !(
      logic.get(state.fingerprint) ??
      logic.set(state.fingerprint, hasLogic(pipeline, state.fingerprint)).get(state.fingerprint)
    );
    const staleInput =
      state.disturbed ||
      readers.some((read) => (read(window)?.published ?? 0) > token) ||
      (source.signature !== undefined &&
        (await source.signature(layout.grid, window, state.input)) !== state.input);
    found.push({ ...loadStateOf(survey, window, state), staleInput, staleLogic });
  }
  return found;
}

/** Read once for all the pages of a survey. */
const writes = new WeakMap<Survey, Touches[]>();

/** What has changed in each upstream table since the oldest of the pipeline's loads. */
async function writesFor(survey: Survey): Promise<Touches[]> {
  const { db, layout, upstreams, tried } = survey;
  if (writes.has(survey)) return writes.get(survey)!;
  const found: Touches[] = [];
  for (const upstream of upstreams)
    found.push(
      new Touches(layout, upstream, await readWritesSince(db, upstream.table.root, tried.token ?? 0)),
    );
  writes.set(survey, found);
  return found;
}

async function storedStatesOf(
  { db, owner }: Survey,
  windows: readonly Window[],
): Promise<(StoredState | undefined)[]> {
  const labels = windows.map(({ label }) => label);
  const recorded = owner ? await readStates(db, owner, labels) : [];
  const byLabel = new Map(recorded.map((state) => [state.label, state]));
  return windows.map(({ label, span }) => {
    const found = byLabel.get(label);
    // After a change of `every`, an old label may name another stretch.
    return found?.span?.lo === span?.lo && found?.span?.hi === span?.hi ? found : undefined;
  });
}

function loadStateOf({ frozen, layout }: Survey, window: Window, state: StoredState | undefined): LoadState {
  const loaded = state !== undefined && state.token !== null;
  if (frozen.holds(layout.grid, window))
    return { loaded, missing: false, failure: null, partial: false, frozen: true };
  const failure = state?.failure ?? null;
  return {
    loaded,
    missing: !loaded && failure === null,
    failure,
    partial: loaded && state.partial,
    frozen: false,
  };
}

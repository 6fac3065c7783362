import { readStates } from '../ledger/states';
import { readWritesSince } from '../ledger/writes';
import { fingerprintOf } from '../pipeline/fingerprint';
import { openSource } from '../sources';
import type { Window } from '../windows/window';
import type { Survey } from './survey';
import { readersOf } from './upstream';

/** What a window's state means today. Several may hold at once. */
export interface Condition {
  /** It has been loaded at some time, whatever became of later attempts. */
  loaded: boolean;
  missing: boolean;
  /** The code with which its last attempt failed. */
  failure: string | null;
  partial: boolean;
  /** Its files or its upstream data changed after it was loaded. */
  staleInput: boolean;
  staleLogic: boolean;
}

const UNLOADED = { loaded: false, partial: false, staleInput: false, staleLogic: false };

export async function conditionsOf(
  { db, pipeline, layout, root, upstreams }: Survey,
  windows: readonly Window[],
): Promise<Condition[]> {
  const labels = windows.map(({ label }) => label);
  const recorded = root === null ? [] : await readStates(db, root, pipeline.name, labels);
  const states = new Map(recorded.map((state) => [state.label, state]));
  const fingerprint = fingerprintOf(pipeline);
  const source = openSource(pipeline);
  const oldest = recorded.reduce(
    (least, { token }) => Math.min(least, token ?? least),
    Number.MAX_SAFE_INTEGER,
  );
  const readers = [];
  for (const upstream of upstreams)
    readers.push(
      readersOf(layout, windows, upstream, await readWritesSince(db, upstream.table.root, oldest)),
    );
  const conditions: Condition[] = [];
  for (const window of windows) {
    const found = states.get(window.label);
    // After a change of `every`, an old label may name another stretch.
    const state =
      found?.span?.lo === window.span?.lo && found?.span?.hi === window.span?.hi ? found : undefined;
    const token = state?.token ?? null;
    const failure = state?.failure ?? null;
    if (!state || token === null) {
      conditions.push({ ...UNLOADED, missing: failure === null, failure });
      continue;
    }
    const staleLogic = state.fingerprint !== fingerprint;
    const staleInput =
      readers.some((read) => (read(window)?.published ?? 0) > token) ||
      (source.signature !== undefined &&
        (await source.signature(layout.grid, window, state.input)) !== state.input);
    conditions.push({
      loaded: true,
      missing: false,
      failure,
      partial: state.partial,
      staleInput,
      staleLogic,
    });
  }
  return conditions;
}

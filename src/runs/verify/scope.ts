import type { RunRequest } from '../../pipeline/run-input';
import { hull, type Window } from '../../windows/window';
import { keysOf } from '../range';
import { isCatchUp, selectWindows } from '../select';
import { conditionsOf, windowsIn, type Condition, type Survey } from '../survey';
import type { VerifyReport } from './report';

export type VerifyRequest = Pick<RunRequest, 'pipeline' | 'from' | 'to' | 'keys'>;

export interface Chosen {
  window: Window;
  condition: Condition;
}

/** The windows of the range. Without one, those that are loaded or, if none is, those that a run would load. */
export async function chooseWindows(
  found: Survey,
  request: VerifyRequest,
): Promise<{ selection: VerifyReport['selection']; chosen: Chosen[] }> {
  const withConditions = async (windows: Window[]): Promise<Chosen[]> =>
    (await conditionsOf(found, windows)).map((condition, index) => ({ window: windows[index]!, condition }));
  if (isCatchUp(request)) {
    const { db, pipeline, layout, states } = found;
    const isLoaded = ({ label }: Window): boolean => (states.get(label)?.token ?? null) !== null;
    const span = hull([...states.values()].filter(isLoaded).flatMap((state) => state.span ?? []));
    const windows = windowsIn(found, span, await keysOf(db, pipeline, layout, request.keys));
    const chosen = (await withConditions(windows.filter(isLoaded))).filter(
      ({ condition }) => !condition.missing,
    );
    if (chosen.length > 0) return { selection: 'loaded', chosen };
  }
  const chosen = await withConditions(await selectWindows(found, request));
  return { selection: isCatchUp(request) ? 'all' : 'range', chosen };
}

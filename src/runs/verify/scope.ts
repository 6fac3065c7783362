import type { RunRequest } from '../../pipeline/run-input';
import type { Window } from '../../windows/window';
import { conditionsOf, type Condition } from '../conditions';
import { keysOf } from '../range';
import { isCatchUp, selectWindows } from '../select';
import { windowsIn, type Survey } from '../survey';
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
    const { db, pipeline, layout, tried } = found;
    const windows = windowsIn(found, tried, await keysOf(db, pipeline, layout, request.keys));
    const chosen = (await withConditions(windows)).filter(({ condition }) => condition.loaded);
    if (chosen.length > 0) return { selection: 'loaded', chosen };
  }
  const chosen = await withConditions(await selectWindows(found, request));
  return { selection: isCatchUp(request) ? 'all' : 'range', chosen };
}

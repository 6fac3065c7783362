import { BackfillError } from '../errors';
import { hasLedger } from '../ledger/migrate';
import { readStates, type WindowState } from '../ledger/states';
import { readWritesSince } from '../ledger/writes';
import { layoutOf, type Layout } from '../load/layout';
import { fingerprintOf } from '../pipeline/fingerprint';
import type { Pipeline, Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import type { Table } from '../postgres/table';
import { openSource } from '../sources';
import { combine, hull, type Span, type Window } from '../windows/window';
import { configuredEnds } from './range';
import { readersOf, upstreamsOf, type Upstream } from './upstream';

/** A pipeline as it stands in the database at one moment. */
export interface Survey {
  db: Connection;
  pipeline: Pipeline;
  layout: Layout;
  asOf: number;
  /** From `window.start` up to now or the highest id. */
  ends: Partial<Span>;
  /** By label. */
  states: Map<string, WindowState>;
  /** Empty where there is no ledger to tell of their changes. */
  upstreams: Upstream[];
}

/** What a window's state means today. Several may hold at once. */
export interface Condition {
  missing: boolean;
  failed: boolean;
  partial: boolean;
  /** Its files or its upstream data changed after it was loaded. */
  staleInput: boolean;
  staleLogic: boolean;
}

/** Creates nothing. Call it inside a transaction, once `migrate` or `hasLedger` has brought the ledger up to date. */
export async function survey(
  db: Connection,
  project: Project,
  pipeline: Pipeline,
  table: Table | undefined,
  asOf: number,
): Promise<Survey> {
  const layout = layoutOf(pipeline, table);
  const ledger = await hasLedger(db);
  const states = table && ledger ? await readStates(db, table.root, pipeline.name) : [];
  return {
    db,
    pipeline,
    layout,
    asOf,
    ends: await configuredEnds(db, pipeline, layout, asOf),
    states: new Map(states.map((state) => [state.label, state])),
    upstreams: ledger ? await upstreamsOf(db, project, pipeline) : [],
  };
}

/** The configured range, grown to hold every window that was ever tried; null if that leaves it open. */
export function knownSpan({ ends, states }: Survey): Span | null {
  const tried = hull([...states.values()].flatMap(({ span }) => span ?? []));
  const [lo, hi] = [ends.lo ?? tried?.lo, ends.hi ?? tried?.hi];
  return lo === undefined || hi === undefined ? null : hull([{ lo, hi }, ...(tried ? [tried] : [])]);
}

/** The windows in `span`, where the pipeline has a range, for each of `keys`, where it has keys. */
export function windowsIn({ layout: { ruler } }: Survey, span: Span | null, keys: string[] | null): Window[] {
  return combine(ruler && (span && span.lo < span.hi ? ruler.cut(span) : []), keys);
}

/** Completes the ends that a request names from the config. */
export function completeSpan({ pipeline, ends }: Survey, asked: Partial<Span>): Span {
  const [lo, hi] = [asked.lo ?? ends.lo, asked.hi ?? ends.hi];
  if (lo === undefined)
    throw new BackfillError(
      'bad_input',
      `${pipeline.name} has no window.start to catch up from; give --from, or set window.start`,
    );
  if (hi === undefined)
    throw new BackfillError(
      'bad_input',
      `${pipeline.name} has no window.end to catch up to; give --to, or set window.end`,
    );
  if (lo >= hi && (asked.lo !== undefined || asked.hi !== undefined)) {
    const problem =
      asked.lo === undefined
        ? 'to is before window.start; give --from too'
        : 'from is after the present end of the windows; give --to too';
    throw new BackfillError('bad_input', problem);
  }
  return { lo, hi };
}

export async function conditionsOf(
  { db, pipeline, layout, states, upstreams }: Survey,
  windows: readonly Window[],
): Promise<Condition[]> {
  const fingerprint = fingerprintOf(pipeline);
  const source = openSource(pipeline);
  let oldest = Number.MAX_SAFE_INTEGER;
  for (const { token } of states.values()) oldest = Math.min(oldest, token ?? oldest);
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
    const failed = Boolean(state?.failure);
    if (!state || token === null) {
      conditions.push({ missing: !failed, failed, partial: false, staleInput: false, staleLogic: false });
      continue;
    }
    const staleLogic = state.fingerprint !== fingerprint;
    const staleInput =
      readers.some((read) => (read(window)?.published ?? 0) > token) ||
      (source.signature !== undefined &&
        (await source.signature(layout.grid, window, state.input)) !== state.input);
    conditions.push({ missing: false, failed, partial: state.partial, staleInput, staleLogic });
  }
  return conditions;
}

import { BackfillError } from '../errors';
import { hasLedger } from '../ledger/migrate';
import { readTriedSpan } from '../ledger/states';
import { layoutOf, type Layout } from '../load/layout';
import type { Pipeline, Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import type { Table } from '../postgres/table';
import { combine, hull, type Span, type Window } from '../windows/window';
import { configuredEnds } from './range';
import { upstreamsOf, type Upstream } from './upstream';

/** A pipeline as it stands in the database at one moment. */
export interface Survey {
  db: Connection;
  pipeline: Pipeline;
  layout: Layout;
  asOf: number;
  /** From `window.start` up to now or the highest id. */
  ends: Partial<Span>;
  /** The root of its table; null where the table or the ledger is missing, so that no window has a state. */
  root: number | null;
  /** Holds every window that was ever tried. */
  tried: Span | null;
  /** Empty where there is no ledger to tell of their changes. */
  upstreams: Upstream[];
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
  const root = table && ledger ? table.root : null;
  return {
    db,
    pipeline,
    layout,
    asOf,
    ends: await configuredEnds(db, pipeline, layout, asOf),
    root,
    tried: root === null ? null : await readTriedSpan(db, root, pipeline.name),
    upstreams: ledger ? await upstreamsOf(db, project, pipeline) : [],
  };
}

/** The configured range, grown to hold every window that was ever tried; null if that leaves it open. */
export function knownSpan({ ends, tried }: Survey): Span | null {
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

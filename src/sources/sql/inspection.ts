import type { FuncCall } from 'libpg-query';
import { BackfillError } from '../../errors';
import type { Connection } from '../../postgres/connection';
import { builtinName, loadParser, nameParts, nodeAs, nodesOf } from '../../postgres/parser';
import { clockReads } from './clock';
import { alternativeTo, isTrusted, routinesFor, type Routine } from './functions';
import { orderHazards } from './hazards';
import { takesSeed } from './pinned-query';
import { relationsIn, viewQuery } from './relations';
import type { SqlTemplate } from './template';

/** What a query, and the views and SQL functions behind it, hold that may change its result. */
export interface Inspection {
  /** What cannot be pinned. */
  faults: string[];
  /** What cannot be inspected. */
  doubts: string[];
  /** What depends on the order of rows, unless the data has no ties. */
  hazards: string[];
  /** The oids of the tables that it reads. */
  reads: number[];
  /** The result's columns that are computed from a column of the same name. */
  recomputed: string[];
}

/** Names a place for a message, up to its verb: `source.sql, line 3, reads the view v, which`. */
type Place = (location: number | undefined) => string;

export async function inspectQuery(db: Connection, template: SqlTemplate): Promise<Inspection> {
  const inspector = new Inspector(db);
  await inspector.visit(
    template.statement,
    (location) => `source.sql, line ${template.lineAt(location ?? 0)},`,
    true,
  );
  const { faults, doubts, hazards, reads } = inspector;
  const recomputed = nodesOf(template.statement, 'ResTarget')
    .filter(
      ({ name, val }) =>
        !nodeAs(nodeAs(val, 'TypeCast')?.arg ?? val, 'ColumnRef') &&
        !nodeAs(val, 'CoalesceExpr') &&
        nodesOf(val, 'ColumnRef').some(({ fields }) => nameParts(fields).at(-1) === name),
    )
    .map(({ name }) => name!);
  return { faults: [...faults], doubts: [...doubts], hazards: [...hazards], reads: [...reads], recomputed };
}

/** Throws for what cannot be pinned, unless it is `allowed`. Returns the warnings. */
export function judge({ faults, doubts }: Inspection, allowed: boolean): string[] {
  if (allowed) return [];
  if (faults.length > 0) {
    throw new BackfillError(
      'nondeterministic',
      `${faults.join('.\n')}. To accept other rows from each run, set allowNondeterminism: true`,
    );
  }
  return doubts.map((doubt) => `${doubt}; backfill verify shows whether it gives the same rows twice`);
}

class Inspector {
  readonly faults = new Set<string>();
  readonly doubts = new Set<string>();
  readonly hazards = new Set<string>();
  readonly reads = new Set<number>();
  private readonly seen = new Set<string>();

  constructor(private readonly db: Connection) {}

  /** `editable` is the user's own query, in which the clock and samples get pinned. */
  async visit(tree: unknown, place: Place, editable = false): Promise<void> {
    for (const { label, location } of editable ? [] : clockReads(tree)) {
      this.faults.add(
        `${place(location)} reads the clock with ${label}, where it cannot be pinned; move that expression into source.sql`,
      );
    }
    for (const sample of nodesOf(tree, 'RangeTableSample')) {
      if (sample.repeatable || (editable && takesSeed(sample))) continue;
      this.faults.add(
        `${place(sample.location)} takes a sample that cannot be seeded; use TABLESAMPLE BERNOULLI or SYSTEM with REPEATABLE`,
      );
    }
    for (const { location, text } of orderHazards(tree)) this.hazards.add(`${place(location)} ${text}`);
    for (const call of nodesOf(tree, 'FuncCall')) await this.visitCall(call, place(call.location));
    for (const relation of await relationsIn(this.db, tree)) {
      this.reads.add(relation.oid);
      if (relation.kind !== 'v' || !this.isNew(`view ${relation.oid}`)) continue;
      const { statement } = await viewQuery(this.db, relation);
      await this.visit(
        statement,
        () => `${place(relation.mention.location)} reads the view ${relation.name}, which`,
      );
    }
  }

  private async visitCall(call: FuncCall, place: string): Promise<void> {
    const written = nameParts(call.funcname).join('.');
    const alternative = alternativeTo(call);
    if (alternative) {
      this.faults.add(`${place} calls ${written}(), which cannot be pinned; ${alternative}`);
      return;
    }
    const routines = await routinesFor(this.db, call);
    if (builtinName(call.funcname) === 'age' && call.args?.length === 1)
      refuseOtherAges(call, routines, place);
    for (const routine of routines.filter((candidate) => !isTrusted(candidate))) {
      if (!this.isNew(`function ${routine.oid}`)) continue;
      const calls = `${place} calls ${routine.name}(), which`;
      // Among overloads, a fault in one that is not meant must not refuse the query.
      const body = routines.length === 1 ? await parseBody(routine) : undefined;
      if (body) await this.visit(body, () => calls);
      else this.doubts.add(`${calls} cannot be inspected`);
    }
  }

  private isNew(object: string): boolean {
    return !this.seen.has(object) && Boolean(this.seen.add(object));
  }
}

async function parseBody({ name, body }: Routine): Promise<unknown> {
  if (body === null) return undefined;
  const parser = await loadParser();
  try {
    return parser.parse(body, name);
  } catch {
    // A dump is restored without a check of function bodies, and the run will report this one.
    return undefined;
  }
}

/** Pinning turns `age(x)` into `age(date, x)`, which would be another function for these. */
function refuseOtherAges({ funcname, args }: FuncCall, routines: readonly Routine[], place: string): void {
  const own = funcname?.length === 1 && routines.find(({ builtin }) => !builtin);
  if (own) {
    throw new BackfillError(
      'sql_error',
      `${place} calls age(), which may mean ${own.name}() or pg_catalog.age(); write the one that you mean`,
    );
  }
  const column = nameParts(nodeAs(args?.[0], 'ColumnRef')?.fields).at(-1);
  if (column === 'xmin' || column === 'xmax') {
    throw new BackfillError(
      'nondeterministic',
      `${place} calls age(${column}), which grows with every transaction; use a timestamp column`,
    );
  }
}

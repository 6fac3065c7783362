import type { FuncCall } from 'libpg-query';
import { BackfillError } from '../../errors';
import type { Connection } from '../../postgres/connection';
import { builtinName, loadParser, nameParts, nodeAs, nodesOf } from '../../postgres/parser';
import type { Inspection } from '../source';
import { clockReads } from './clock';
import { orderHazards } from './hazards';
import { takesSeed } from './pinned-query';
import { relationsIn, viewQuery } from './relations';
import type { SqlTemplate } from './template';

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
  return {
    faults: [...faults],
    doubts: [...doubts],
    opaque: doubts.size > 0,
    hazards: [...hazards],
    reads: [...reads],
    recomputed,
  };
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

/** A function that a call may mean. */
export interface Routine {
  oid: number;
  /** Qualified, and quoted where needed. */
  name: string;
  builtin: boolean;
  /** Written in C, by PostgreSQL or an extension, whose word on its volatility can be taken. */
  compiled: boolean;
  volatility: 'i' | 's' | 'v';
  /** SQL that can be parsed, if the function is written in that. */
  body: string | null;
}

const FROM_KEY =
  "derive it from the row's key, like md5(id::text)::uuid, or leave the column to a default in the target";
const UNPINNABLE: [name: RegExp, alternative: string][] = [
  [/^(gen_random_uuid|uuidv[47]|uuid_generate_v(1|1mc|4|7)|gen_random_bytes|gen_salt)$/, FROM_KEY],
  [
    /^(nextval|currval|lastval|setval)$/,
    'leave the column to a default in the target, or use row_number() over a unique order',
  ],
  [/^array_(shuffle|sample)$/, 'order the elements by a hash, like md5(element::text || :seed)'],
  [
    /^(txid_current|pg_current_(xact_id|snapshot|wal_)|pg_backend_pid$|pg_(postmaster_start|conf_load)_time$|inet_client_)/,
    'remove it; target.loadIdColumn records which run wrote a row',
  ],
];

/** Marked volatile, but seeded, pinned, or with no result that varies. */
const HARMLESS =
  /^(random|random_normal|setseed|clock_timestamp|timeofday|set_config|pg_sleep.*|pg_advisory_.*|pg_partition_.*)$/;

/** What to write instead, if the call gives another answer each time whatever is pinned. */
function alternativeTo({ funcname }: FuncCall): string | undefined {
  return UNPINNABLE.find(([name]) => name.test(nameParts(funcname).at(-1)!))?.[1];
}

/** Whether a function's declaration is enough to rely on. */
function isTrusted({ name, builtin, compiled, volatility, body }: Routine): boolean {
  if (builtin) return volatility !== 'v' || HARMLESS.test(name.replace('pg_catalog.', ''));
  return body === null && (volatility === 'i' || (compiled && volatility === 's'));
}

/** The functions of that name which take as many arguments. Their types would take the server's analysis. */
function routinesFor(db: Connection, { funcname, args = [] }: FuncCall): Promise<Routine[]> {
  const parts = nameParts(funcname);
  return db.rows<Routine>(
    `select p.oid, format('%s.%I', quote_ident(nspname), proname) as name, nspname = 'pg_catalog' as builtin,
       lanname in ('c', 'internal') as compiled, provolatile as volatility,
       case when lanname <> 'sql' then null when prosqlbody is null then prosrc else pg_get_functiondef(p.oid) end as body
     from pg_proc p join pg_namespace n on n.oid = pronamespace join pg_language l on l.oid = prolang
     where proname = $1 and coalesce(nspname = $2, pg_function_is_visible(p.oid))
       and $3 >= pronargs - pronargdefaults and ($3 <= pronargs or provariadic <> 0)
     order by p.oid`,
    [parts.at(-1), parts.at(-2), args.length],
  );
}

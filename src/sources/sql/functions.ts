import type { FuncCall } from 'libpg-query';
import type { Connection } from '../../postgres/connection';
import { nameParts } from '../../postgres/parser';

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
export function alternativeTo({ funcname }: FuncCall): string | undefined {
  return UNPINNABLE.find(([name]) => name.test(nameParts(funcname).at(-1)!))?.[1];
}

/** Whether a function's declaration is enough to rely on. */
export function isTrusted({ name, builtin, compiled, volatility, body }: Routine): boolean {
  if (builtin) return volatility !== 'v' || HARMLESS.test(name.replace('pg_catalog.', ''));
  return body === null && (volatility === 'i' || (compiled && volatility === 's'));
}

/** The functions of that name which take as many arguments. Their types would take the server's analysis. */
export function routinesFor(db: Connection, { funcname, args = [] }: FuncCall): Promise<Routine[]> {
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

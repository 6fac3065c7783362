import { badConfig, schemaMismatch, type BackfillError } from '../errors';
import { names, suggestion } from '../text';
import type { Connection } from './connection';
import { sqlState } from './errors';
import { identifier } from './sql';

export interface Column {
  name: string;
  /** The type as SQL, with its length or precision, and with domains resolved to their base. */
  type: string;
  /** The type to cast text to. It has no length, since a cast cuts a value short where an INSERT refuses it. */
  castType: string;
  /** The catalog's name of that type: `int8`, `timestamptz`, `_text`. */
  typeName: string;
  /** `pg_type.typcategory`: `S` for strings, `N` for numbers, `A` for arrays, `E` for enums. */
  category: string;
  /** The column's collation as SQL, unless it is its type's default. */
  collation: string | null;
  /** Whether `=` on this column holds only between values that also read the same. */
  exactEquality: boolean;
  /** The operator by which a unique index on it would compare; null for types such as `json`. */
  equals: string | null;
  /** Whether its values can be stored compressed. */
  compressible: boolean;
  notNull: boolean;
  hasDefault: boolean;
  generated: boolean;
  identity: 'always' | 'default' | null;
}

const PLAIN_TYPES = {
  text: ['text', 'S'],
  _text: ['text[]', 'A'],
  bool: ['boolean', 'B'],
  int4: ['integer', 'N'],
} as const;

/** A column of our own, which no table has. */
export function plainColumn(name: string, typeName: keyof typeof PLAIN_TYPES): Column {
  const [type, category] = PLAIN_TYPES[typeName];
  return {
    ...{ name, type, castType: type, typeName, category, collation: null, exactEquality: true, equals: '=' },
    ...{ compressible: false, notNull: false, hasDefault: false, generated: false, identity: null },
  };
}

export interface Table {
  oid: number;
  /** The top of its partition tree, or the table itself. Locks and receipts go by it. */
  root: number;
  /** Qualified and quoted. */
  sql: string;
  /** Qualified, and quoted only where needed. */
  name: string;
  partitioned: boolean;
  columns: Column[];
  /** Empty where it has none. */
  primaryKey: string[];
}

const INVALID_PARAMETER = '22023';
const INVALID_NAME = /^(42601|42602|0A000)$/;

/** Looks a table up by its name in SQL, or by its oid as text. Takes no lock on it. */
export async function findTable(db: Connection, name: string): Promise<Table | undefined> {
  type Found = Omit<Table, 'sql' | 'partitioned'> & { schema: string; relation: string; kind: string };
  const [found] = await db.rows<Found>(TABLE, [name]).catch((error: unknown) => {
    throw INVALID_NAME.test(sqlState(error)) ? notATableName(name) : error;
  });
  if (!found) return undefined;
  const { schema, relation, kind, ...table } = found;
  if (kind !== 'r' && kind !== 'p') {
    throw schemaMismatch(`${table.name} is a view or some other object; name a plain or partitioned table`);
  }
  return { ...table, sql: identifier(schema, relation), partitioned: kind === 'p' };
}

export async function requireTable(db: Connection, name: string): Promise<Table> {
  const table = await findTable(db, name);
  if (table) return table;
  await refuseOtherSpelling(db, name);
  throw schemaMismatch(`there is no table ${name} in ${db.name}; create it, or correct the name`);
}

/** Throws if a table differs from the missing one only in case, as `"Invoice"` does from the unquoted `Invoice`. */
export async function refuseOtherSpelling(db: Connection, name: string): Promise<void> {
  const [twin] = await db
    .rows<{ name: string }>(
      `select concat_ws('.', case when cardinality(parts) > 1 then quote_ident(nspname) end, quote_ident(relname)) as name
     from parse_ident($1) parts, pg_class c join pg_namespace n on n.oid = relnamespace
     where relkind in ('r', 'p') and lower(relname) = lower(parts[cardinality(parts)])
       and coalesce(lower(nspname) = lower(parts[cardinality(parts) - 1]), pg_table_is_visible(c.oid))
       and c.oid is distinct from to_regclass($1)
     order by 1 limit 1`,
      [name],
    )
    .catch((error: unknown) => {
      throw sqlState(error) === INVALID_PARAMETER ? notATableName(name) : error;
    });
  if (!twin) return;
  throw schemaMismatch(
    `there is no table ${name} in ${db.name}; did you mean ${twin.name}? As in SQL, a name keeps its capitals only in double quotes, so write '${twin.name}'`,
  );
}

function notATableName(name: string): BackfillError {
  return badConfig(
    `${names([name])} is not a table's name; write it as in SQL, like analytics."Daily Revenue"`,
  );
}

/** `role` says which setting named the column. */
export function requireColumn<C extends { name: string }>(
  table: { name: string; columns: readonly C[] },
  name: string,
  role: string,
): C {
  const column = table.columns.find((candidate) => candidate.name === name);
  if (column) return column;
  const known = table.columns.map((candidate) => candidate.name);
  const hint = suggestion(name, known) || `; its columns are ${names(known)}`;
  throw schemaMismatch(`${role} names the column ${names([name])}, which ${table.name} does not have${hint}`);
}

/** Whether any of the tables `oids` is this one, a partition of it, or has it as a partition. */
export async function sharesRows(db: Connection, oid: number, oids: readonly number[]): Promise<boolean> {
  const family = (of: string): string => `select ${of} union select relid from pg_partition_ancestors(${of})`;
  return (
    (await db.execute(
      `select from unnest($2::oid[]) other where other in (${family('$1::oid')}) or $1 in (${family('other')})`,
      [oid, oids],
    )) > 0
  );
}

/** The columns that hold values of their own. */
export function storedColumns(table: Table): Column[] {
  return table.columns.filter((column) => !column.generated);
}

/** With its schema, because off the search path `citext` would silently be compared as `text`. An array goes by its elements. */
const EQUALS = `(
  select case when e.typtype in ('e', 'r', 'm') or e.typname in ('varchar', 'cidr') then '=' else (
    select case when t.typcategory = 'A' or opcnamespace = 'pg_catalog'::regnamespace then '=' else format('operator(%s.=)', opcnamespace::regnamespace) end
    from pg_opclass where opcmethod = 403 and opcdefault and opcintype = e.oid) end
  from pg_type e where e.oid = case t.typcategory when 'A' then t.typelem else t.oid end)`;

const TABLE = `
  select c.oid, coalesce(pg_partition_root(c.oid)::oid, c.oid) as root, c.relkind as kind,
    n.nspname as schema, c.relname as relation, format('%I.%I', n.nspname, c.relname) as name,
    (select coalesce(json_agg(a.attname), '[]') from pg_constraint k
     join pg_attribute a on a.attrelid = k.conrelid and a.attnum = any(k.conkey)
     where k.conrelid = c.oid and k.contype = 'p') as "primaryKey",
    (select coalesce(json_agg(json_build_object(
        'name', a.attname,
        'type', format_type(t.oid, base.typmod),
        'castType', format_type(t.oid, case when t.typname in ('interval', '_interval') or t.typcategory not in ('A', 'S', 'V') then base.typmod else -1 end),
        'typeName', t.typname,
        'category', t.typcategory,
        'collation', case when a.attcollation <> t.typcollation then a.attcollation::regcollation::text end,
        'exactEquality', t.typnamespace = 'pg_catalog'::regnamespace and (
          t.typname in ('bool', 'int2', 'int4', 'int8', 'date', 'time', 'timestamp', 'timestamptz', 'uuid', 'bytea')
          or t.typname = 'numeric' and base.typmod >= 0
          or t.typname in ('text', 'varchar') and (select collisdeterministic from pg_collation where oid = a.attcollation)),
        'equals', ${EQUALS},
        'compressible', t.typstorage = 'x',
        'notNull', a.attnotnull,
        'hasDefault', a.atthasdef or a.attidentity <> '' or base.has_default,
        'generated', a.attgenerated <> '',
        'identity', case a.attidentity when 'a' then 'always' when 'd' then 'default' end
      ) order by a.attnum), '[]')
     from pg_attribute a
     cross join lateral (
       with recursive chain(oid, typmod, has_default, depth) as (
         select a.atttypid, a.atttypmod, false, 0
         union all
         select d.typbasetype, d.typtypmod, chain.has_default or d.typdefault is not null, depth + 1
         from chain join pg_type d on d.oid = chain.oid and d.typtype = 'd')
       select * from chain order by depth desc limit 1) base
     join pg_type t on t.oid = base.oid
     where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped) as columns
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.oid = to_regclass($1)`;

import type { Node } from 'libpg-query';
import { LRUCache } from 'lru-cache';
import { parsePeriod } from '../windows/calendar';
import type { MeasuredAxis, Span } from '../windows/window';
import { axisOf } from './bounds';
import type { Connection } from './connection';
import { loadParser, type Parser } from './parser';
import { identifier } from './sql';
import type { Column, Table } from './table';

/** A table in a partition tree. */
export interface Partition {
  oid: number;
  /** Of its row in the catalog. */
  version: string;
  schema: string;
  relation: string;
  /** Qualified and quoted. */
  sql: string;
  /** The `FOR VALUES …` clause, or null at the top. */
  bound: string | null;
  isDefault: boolean;
  /** Its bounds, where its parent is split by range on a column of time or ids. */
  span: Span | null;
  /** Its values as text, where its parent is split by list. */
  values: (string | null)[] | null;
  /** The `PARTITION BY` clause, or null for a leaf. */
  partitionBy: string | null;
  /** How it is split, where that is on one plain column in a way that we can extend. */
  split: { by: 'list'; column: Column } | { by: 'range'; column: Column; axis: MeasuredAxis } | null;
  children: Partition[];
}

/** Stands for MINVALUE, MAXVALUE and the infinities. */
export const UNBOUNDED = 10n ** 60n;

interface Row extends Pick<Partition, 'oid' | 'version' | 'schema' | 'relation' | 'bound' | 'partitionBy'> {
  parent: number;
  strategy: string | null;
  column: string | null;
}

/** A table of the tree, at one version of its row in the catalog. */
interface Entry {
  parent: number;
  partition: Omit<Partition, 'children'>;
}

/** For each tree, its entries by version. */
const remembered = new LRUCache<string, Map<string, Entry>>({ max: 100 });

/**
 * The tree as it is now. It reads the catalog itself, because pg_partition_tree() would lock every partition.
 * Describing a partition costs far more than listing it, so only those are described that this process has not seen as they are.
 */
export async function readPartitionTree(db: Connection, table: Table): Promise<Partition> {
  const key = JSON.stringify([db.name, table.oid, table.columns]);
  const known = remembered.get(key);
  const entries = new Map<string, Entry>();
  const { versions } = await db.row<{ versions: string[] }>(VERSIONS, [table.oid]);
  const unseen = versions.filter((version) => !known?.has(version));
  const rows = unseen.length > 0 ? await db.rows<Row>(DESCRIBE, [unseen.map(oidOf)]) : [];
  const described = new Map(rows.map((row) => [row.version, row]));
  // One of them has changed between the two statements.
  if (unseen.some((version) => !described.has(version))) return readPartitionTree(db, table);

  const parser = await loadParser();
  const nodes = new Map<number, Partition>();
  for (const version of versions) {
    const entry = known?.get(version) ?? entryOf(parser, table, nodes, described.get(version)!);
    const node: Partition = { ...entry.partition, children: [] };
    const parent = nodes.get(entry.parent);
    parent?.children.push(node);
    nodes.set(node.oid, node);
    // Renaming an enum's value changes a bound's text, and no row of pg_class.
    if (parent?.split?.column.category !== 'E') entries.set(version, entry);
  }
  remembered.set(key, entries);
  return nodes.get(table.oid)!;
}

function oidOf(version: string): number {
  return Number.parseInt(version, 10);
}

function entryOf(parser: Parser, table: Table, nodes: Map<number, Partition>, row: Row): Entry {
  const { oid, version, schema, relation, bound, partitionBy, parent, strategy } = row;
  const column = table.columns.find(({ name }) => name === row.column);
  const axis = column && axisOf(column);
  const partition: Entry['partition'] = {
    ...{ oid, version, schema, relation, partitionBy, sql: identifier(schema, relation) },
    bound: oid === table.oid ? null : bound,
    isDefault: oid !== table.oid && bound === 'DEFAULT',
    ...readBound(parser, nodes.get(parent), bound),
    split:
      column && strategy === 'l'
        ? { by: 'list', column }
        : axis && strategy === 'r'
          ? { by: 'range', column, axis }
          : null,
  };
  return { parent, partition };
}

type Constants = (string | null)[];

function readBound(
  parser: Parser,
  parent: Partition | undefined,
  bound: string | null,
): Pick<Partition, 'span' | 'values'> {
  if (!parent?.split || bound === null || bound === 'DEFAULT') return { span: null, values: null };
  const constants = parseBound(parser, bound);
  if (parent.split.by === 'list') {
    const padded = parent.split.column.typeName === 'bpchar';
    return { span: null, values: padded ? constants.map((value) => value?.trimEnd() ?? null) : constants };
  }
  const [lo, hi] = constants.map((text) =>
    position(text ?? '', parent.split?.by === 'range' && parent.split.axis === 'id'),
  );
  return { span: { lo: lo ?? -UNBOUNDED, hi: hi ?? UNBOUNDED }, values: null };
}

function parseBound(parser: Parser, bound: string): Constants {
  const [statement] = parser.parse(`create table p partition of t ${bound}`, 'a partition bound');
  const spec = statement && 'CreateStmt' in statement ? statement.CreateStmt.partbound : undefined;
  return [...(spec?.listdatums ?? []), ...(spec?.lowerdatums ?? []), ...(spec?.upperdatums ?? [])].map(
    constantText,
  );
}

function constantText(node: Node): string | null {
  if (!('A_Const' in node) || node.A_Const.isnull) return null;
  const { sval, fval, ival, boolval } = node.A_Const;
  if (sval) return sval.sval ?? '';
  return fval?.fval ?? String(ival ? (ival.ival ?? 0) : (boolval?.boolval ?? false));
}

function position(text: string, isId: boolean): bigint | null {
  if (isId) return /^-?\d/.test(text) ? BigInt(text.split('.')[0]!) : null;
  const period = parsePeriod(text);
  return period && BigInt(period.lo - (period.offset ?? 0));
}

/** Attaching, detaching, renaming and moving a table each write a new row of pg_class. */
const VERSION = `concat_ws(' ', c.oid, c.xmin, c.ctid, c.relnamespace::regnamespace)`;

/** Parents come before their children. */
const VERSIONS = `
  with recursive tree(oid, name, kind, version, depth) as (
    select oid, relname, relkind, ${VERSION}, 0 from pg_class c where oid = $1
    union all
    select c.oid, relname, relkind, ${VERSION}, depth + 1
    from tree join pg_inherits on inhparent = tree.oid join pg_class c on c.oid = inhrelid where kind = 'p')
  select coalesce(json_agg(version order by depth, name), '[]') as versions from tree`;

const DESCRIBE = `
  select c.oid, ${VERSION} as version, coalesce(inhparent, 0) as parent, n.nspname as schema, c.relname as relation,
    pg_get_expr(c.relpartbound, 0) as bound,
    case when c.relkind = 'p' then pg_get_partkeydef(c.oid) end as "partitionBy",
    p.partstrat as strategy,
    (select attname from pg_attribute where attrelid = c.oid and attnum = p.partattrs[0] and p.partnatts = 1) as column
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  left join pg_inherits on inhrelid = c.oid
  left join pg_partitioned_table p on p.partrelid = c.oid
  where c.oid = any ($1::oid[])`;

/** Whether these tables of a tree are all as they were when it was read. It reads no other. */
export async function areUnchanged(db: Connection, partitions: readonly Partition[]): Promise<boolean> {
  const found = await db.execute(
    `select from pg_class c where oid = any ($1::oid[]) and ${VERSION} = any ($2)`,
    [partitions.map(({ oid }) => oid), partitions.map(({ version }) => version)],
  );
  return found === partitions.length;
}

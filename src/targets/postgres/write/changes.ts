import { schemaMismatch, type BackfillError } from '../../../errors';
import { contended } from '../../../ledger/fence';
import type { Change } from '../../../ledger/receipts';
import type { Connection } from '../../../postgres/connection';
import type { Reactions } from '../../../postgres/reactions';
import { differs, type Scope } from '../../../postgres/rows';
import type { Column, Table } from '../../../postgres/table';
import type { StagedRows } from '../../../stage/stage';

/** The load id, and the column in which each written row gets it. */
export interface Stamp {
  column: Column;
  loadId: string;
}

/** Staged rows on their way into a table. */
export interface Write {
  db: Connection;
  table: Table;
  reactions: Reactions;
  stage: StagedRows;
  /** Holds for every row that may be changed or removed. It lets the planner skip partitions. */
  scope: Scope;
  /**
   * A query for what to write, one row for each write: `(rel, old_tid)` is a row of the table, and
   * `new_tid` one of the stage. Where both are set, the one is updated to the other.
   */
  pairs: string;
  /** The columns that an update sets. */
  updated: Column[];
  /** Key columns that it sets too, but only if a row is to get another spelling: triggers and grants go by the SET list. */
  respelled?: Column[];
  stamp: Stamp | null;
  /** The rows that it may update are locked already. */
  locked?: boolean;
}

export type RowCounts = Pick<Change, 'added' | 'changed' | 'removed'>;

/** The answer of `Write.pairs` at one moment. */
export interface Changes extends RowCounts {
  /** Its rows, as SQL to select from. */
  sql: string;
  /** The columns that its updates set. */
  updated: Column[];
}

/** A write that has been decided. */
export interface Writing extends Write {
  changes: Changes;
  /** The rows that it answers for, before and after. */
  region: Scope;
}

/** A list this short fits a socket's buffer, so a frozen client cannot stall the server by not reading it. */
const FEW_ROWS = 1000;
const MAX_LISTINGS = 8;

export const COUNT_PAIRS = `count(*) filter (where old_tid is null)::float8 as added,
  count(*) filter (where new_tid is null)::float8 as removed,
  count(*) filter (where old_tid is not null and new_tid is not null)::float8 as changed`;

/** Whether `t` is the old row of the change `c`. A bare ctid would also match a row of another partition. */
export function isOld({ scope }: Write): string {
  return `${scope('t')} and t.tableoid = c.rel and t.ctid = c.old_tid`;
}

/** Whether the staged row `alias` is to be inserted. */
export function isAdded(changes: Changes, alias: string): string {
  return `${alias}.ctid = any (array(select new_tid from ${changes.sql} c where old_tid is null))`;
}

/**
 * For statements that find rows by `isOld`. The planner charges a read from disk for each ctid, and so would rather scan
 * a table a hundred times the size of the list. But the listing has just read those pages.
 */
export async function fetchingByPlace<T>(
  db: Connection,
  changes: Changes,
  work: () => Promise<T>,
): Promise<T> {
  if (changes.changed + changes.removed <= FEW_ROWS) return work();
  await db.execute('set local random_page_cost = 0.1');
  const result = await work();
  await db.execute('set local random_page_cost to default');
  return result;
}

/** The staged rows that `changes` write, as SQL to select from. */
export function writtenRows({ stage }: Write, changes: Changes): string {
  return `(select * from ${stage.sql} s where s.ctid in (select new_tid from ${changes.sql} c))`;
}

/**
 * Decides what to write, and locks the rows to update. A row that another writer changed before its
 * lock was granted is judged again as it is now. `atMost` is a bound on the number of changes.
 */
export async function decideChanges(write: Write, atMost: number): Promise<Changes> {
  const { db, table } = write;
  for (let listings = 1; listings <= MAX_LISTINGS; listings++) {
    const changes = { ...(await listPairs(db, write.pairs, atMost)), updated: write.updated };
    await refuseOutOfReach(write, changes);
    if (changes.changed === 0 || (write.locked && !write.respelled)) return changes;
    const { locked } = await fetchingByPlace(db, changes, () =>
      db.row<{ locked: number }>(
        `select count(*) filter (where tid = old_tid)::float8 as locked from (
         select t.ctid as tid, old_tid from ${table.sql} t, ${changes.sql} c
         where ${isOld(write)} and new_tid is not null for no key update of t) l`,
      ),
    );
    if (locked !== changes.changed) continue;
    const pairs = `${table.sql} t, ${changes.sql} c join ${write.stage.sql} s on s.ctid = c.new_tid where ${isOld(write)}`;
    const respelled = await columnsWhere(
      db,
      write.respelled ?? [],
      (column) => `select from ${pairs} and ${differs('s', 't', [column])}`,
    );
    return { ...changes, updated: [...write.updated, ...respelled] };
  }
  throw keptChanging(table);
}

export function keptChanging(table: Table): BackfillError {
  return contended(`rows of ${table.name} kept changing`);
}

/** For a few rows, a temporary table costs more than they do. */
async function listPairs(db: Connection, query: string, atMost: number): Promise<Omit<Changes, 'updated'>> {
  if (atMost > FEW_ROWS) {
    const sql = db.temporary('changes');
    const [, , counted] = await db.batch([
      `create temp table ${sql} on commit drop as ${query}`,
      `analyze ${sql}`,
      `select ${COUNT_PAIRS} from ${sql}`,
    ]);
    return { sql, ...(counted!.rows[0] as RowCounts) };
  }
  const { lists, ...counts } = await db.row<RowCounts & { lists: string }>(
    `select ${COUNT_PAIRS}, format('%L::oid[], %L::tid[], %L::tid[]', array_agg(rel), array_agg(old_tid), array_agg(new_tid)) as lists
     from (${query}) changes`,
  );
  return { sql: `(select * from unnest(${lists}) u(rel, old_tid, new_tid))`, ...counts };
}

async function refuseOutOfReach(write: Write, changes: Changes): Promise<void> {
  const { db, table, reactions } = write;
  await refuseForeign(write, `select rel from ${changes.sql} c`);
  if (reactions.heirs.length === 0 || changes.removed === 0) return;
  const [heir] = await db.rows<{ name: string }>(
    `select rel::regclass::text as name from ${changes.sql} c where new_tid is null and rel = any ($1) limit 1`,
    [reactions.heirs],
  );
  if (!heir) return;
  throw schemaMismatch(
    `rows would be removed from ${heir.name}, which inherits from ${table.name}, and no insert into the parent could put them back; load that table itself, or use declarative partitions`,
  );
}

/** `parts` is a query for the oids of the tables that are written. */
export async function refuseForeign({ db, table, reactions }: Write, parts: string): Promise<void> {
  if (reactions.foreign.length === 0) return;
  const [part] = await db.rows<{ name: string }>(
    `select rel::regclass::text as name from (${parts}) p(rel) where rel = any ($1) limit 1`,
    [reactions.foreign],
  );
  if (!part) return;
  throw schemaMismatch(
    `rows of this window belong to ${part.name}, a foreign table under ${table.name}, whose writes cannot commit with the ledger's; load them on the server that holds them`,
  );
}

type ColumnQuery = (column: Column) => string;

export async function columnsWhere(db: Connection, columns: Column[], query: ColumnQuery): Promise<Column[]> {
  if (columns.length === 0) return [];
  const { found } = await db.row<{ found: boolean[] }>(
    `select to_json(array[${columns.map((column) => `exists (${query(column)})`).join(', ')}]) as found`,
  );
  return columns.filter((_, index) => found[index]);
}

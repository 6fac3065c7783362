import { contended } from '../ledger/fence';
import { isChange, NO_CHANGE, type Change } from '../ledger/receipts';
import type { UndoLog } from '../ledger/undo-data';
import type { Connection } from '../postgres/connection';
import { columnList, columnNames, digestRows } from '../postgres/rows';
import type { Column } from '../postgres/table';
import { refuseCascade } from './cascade';
import { compare, differences, type Comparison, type Sides } from './diff';
import { assignments, insertion, type Stamp } from './insertion';

export interface Rewrite extends Sides {
  /** Rows that share this key are updated in place. Default: the primary key, if the stage has it. */
  key: Column[];
  stamp: Stamp | null;
  undo: UndoLog | null;
  /** Only add what the table lacks. */
  addOnly?: boolean;
}

const CHANGES = 'pg_temp.backfill_changes';
/** A list this short fits a socket's buffer, so a frozen client cannot stall the server by not reading it. */
const FEW_ROWS = 1000;
const COUNTS = `count(*) filter (where old_tid is null)::float8 as added,
  count(*) filter (where new_tid is null)::float8 as removed,
  count(*) filter (where old_tid is not null and new_tid is not null)::float8 as changed`;

/** Makes the rows in scope equal to the stage by writing only those that differ. Call it inside a publish. */
export async function rewriteRows(rewrite: Rewrite, known?: Comparison): Promise<Change> {
  const { db, table, scope, stage, undo } = rewrite;
  const { present, same } = known ?? (await compare(rewrite));
  if (same) return NO_CHANGE;
  const key = rewrite.addOnly ? [] : pairingKey(rewrite);
  const { into, values } = insertion(stage.columns, rewrite.stamp);
  const insert = `insert into ${table.sql} as t ${into} select ${values} from ${stage.sql} s`;
  const change =
    present === 0
      ? { ...NO_CHANGE, added: await db.execute(insert) }
      : await writeDifferences(rewrite, key, insert, present);
  if (!undo || !isChange(change)) return change;
  const digest = await digestRows(db, table.sql, scope, undo.columns);
  return { ...change, undo: undo.record({ key, whole: present === 0, digest }) };
}

async function writeDifferences(
  rewrite: Rewrite,
  key: readonly Column[],
  insert: string,
  present: number,
): Promise<Change> {
  const { db, table, scope, stage, stamp, undo, addOnly } = rewrite;
  const query = `select * from (${differences(rewrite, key)}) d ${addOnly ? 'where old_tid is null' : ''}`;
  const { changes, change } = await listChanges(db, query, present + stage.rows);
  // A bare ctid would also match a row of another partition.
  const isOld = `${scope('t')} and t.tableoid = c.rel and t.ctid = c.old_tid`;
  const write = async (
    expected: number,
    statement: string,
    log: (undo: UndoLog) => string,
  ): Promise<void> => {
    const written = await db.execute(
      undo
        ? `with written as (${statement} returning ${columnList(undo.columns, 't')}) ${log(undo)}`
        : statement,
    );
    if (written !== expected)
      throw contended(`rows of ${table.name} kept changing, or a trigger kept them from being written`);
  };
  if (change.removed > 0) {
    await refuseCascade(db, table, `select rel, old_tid from ${changes} c where new_tid is null`);
    await write(
      change.removed,
      `delete from ${table.sql} t using ${changes} c where ${isOld} and c.new_tid is null`,
      (log) => log.removed('written t'),
    );
  }
  if (change.changed > 0) {
    // The ctid proves that the row which is then updated is still the one saved here.
    if (undo)
      await db.execute(undo.removed(`${table.sql} t, ${changes} c where ${isOld} and c.new_tid is not null`));
    const set = assignments(
      stage.columns.filter((column) => !key.includes(column)),
      stamp,
    );
    const update = `update ${table.sql} t set ${set} from ${changes} c join ${stage.sql} s on s.ctid = c.new_tid where ${isOld}`;
    await write(change.changed, update, (log) => log.added('written t'));
  }
  if (change.added > 0) {
    await write(
      change.added,
      `${insert} where s.ctid in (select new_tid from ${changes} c where old_tid is null)`,
      (log) => log.added('written t'),
    );
  }
  return change;
}

/** Evaluates `query` once, and returns its rows as SQL to select from. For a few rows, a table costs more than they do. */
async function listChanges(
  db: Connection,
  query: string,
  atMost: number,
): Promise<{ changes: string; change: Change }> {
  if (atMost > FEW_ROWS) {
    const [, , counted] = await db.batch([
      `create temp table ${CHANGES} on commit drop as ${query}`,
      `analyze ${CHANGES}`,
      `select ${COUNTS} from ${CHANGES}`,
    ]);
    return { changes: CHANGES, change: counted!.rows[0] as Change };
  }
  const { lists, ...change } = await db.row<Change & { lists: string }>(
    `select ${COUNTS}, format('%L::oid[], %L::tid[], %L::tid[]', array_agg(rel), array_agg(old_tid), array_agg(new_tid)) as lists
     from (${query}) changes`,
  );
  return { changes: `(select * from unnest(${lists}) u(rel, old_tid, new_tid))`, change };
}

export function pairingKey({ table, stage, key }: Pick<Rewrite, 'table' | 'stage' | 'key'>): Column[] {
  const wanted = key.length > 0 ? columnNames(key) : table.primaryKey;
  if (wanted.length === 0 || !wanted.every((name) => stage.columns.some((column) => column.name === name)))
    return [];
  // UPDATE cannot set a GENERATED ALWAYS identity, so rows pair up only where that agrees too.
  return stage.columns.filter(({ name, identity }) => wanted.includes(name) || identity === 'always');
}

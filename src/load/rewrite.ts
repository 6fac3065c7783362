import { NO_CHANGE, type Change } from '../ledger/receipts';
import type { UndoLog } from '../ledger/undo-data';
import { mayAlterWrites, type Reactions } from '../postgres/reactions';
import { columnNames, digestRows, rowsInDigest, type Scope } from '../postgres/rows';
import type { Column } from '../postgres/table';
import { compare, differences, type Comparison, type Sides } from './diff';
import { applyChanges } from './write/apply';
import { decideChanges, keptChanging, type Stamp } from './write/changes';
import { insertion } from './write/statements';

export interface Rewrite extends Sides {
  reactions: Reactions;
  /** Rows that share this key are updated in place. Default: the primary key, if the stage has it. */
  key: Column[];
  stamp: Stamp | null;
  undo: UndoLog | null;
  /** Only add what the table lacks. */
  addOnly?: boolean;
  /** In an undo, whose `scope` picks the rows to replace: the rows among which they lie. */
  among?: Scope;
}

/** Makes the rows in scope equal to the stage by writing only those that differ. Call it inside a publish. */
export async function rewriteRows(rewrite: Rewrite, known?: Comparison): Promise<Change> {
  const { db, table, reactions, scope, stage, stamp, undo, addOnly, among } = rewrite;
  const { present, same } = known ?? (await compare(rewrite));
  if (same) return NO_CHANGE;
  const key = addOnly ? [] : pairingKey(rewrite);
  const log = undo?.keyedBy(key) ?? null;
  if (present === 0 && !addOnly && !among && !mayAlterWrites(reactions)) return fillEmpty(rewrite, log);
  const pairs = `select * from (${differences(rewrite, key)}) d ${addOnly ? 'where old_tid is null' : ''}`;
  const updated = stage.columns.filter(
    (column) => !key.includes(column) || (!column.exactEquality && column.identity !== 'always'),
  );
  const region = among ?? scope;
  const write = { db, table, reactions, stage, scope: region, pairs, updated, stamp };
  const repeatable = among ? null : { key, removes: !addOnly, latestBy: null };
  const change = await applyChanges(write, await decideChanges(write, present + stage.rows), {
    region,
    undo: log,
    repeatable,
  });
  return addOnly && change.undo ? { ...change, undo: { ...change.undo, shared: true } } : change;
}

/** Saves no undo entries: it is enough to know that every row came with this write. */
async function fillEmpty({ db, table, scope, stage, stamp }: Rewrite, undo: UndoLog | null): Promise<Change> {
  const { into, values } = insertion(stage.columns, stamp);
  const added = await db.execute(`insert into ${table.sql} ${into} select ${values} from ${stage.sql} s`);
  const digest = undo && (await digestRows(db, table.sql, scope, undo.columns));
  if (added !== stage.rows || (digest && rowsInDigest(digest) !== added)) throw keptChanging(table);
  return { ...NO_CHANGE, added, undo: undo?.record({ whole: true, digest: digest! }) };
}

export function pairingKey({ table, stage, key }: Pick<Rewrite, 'table' | 'stage' | 'key'>): Column[] {
  const wanted = key.length > 0 ? columnNames(key) : table.primaryKey;
  if (wanted.length === 0 || !wanted.every((name) => stage.columns.some((column) => column.name === name)))
    return [];
  // UPDATE cannot set a GENERATED ALWAYS identity, so rows pair up only where that agrees too.
  return stage.columns.filter(({ name, identity }) => wanted.includes(name) || identity === 'always');
}

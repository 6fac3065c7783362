import { contended } from '../../ledger/fence';
import { NO_CHANGE, type Publication, type Slot } from '../../ledger/receipts';
import { UndoLog } from '../../ledger/undo-data';
import { applyChanges } from '../../load/write/apply';
import { decideChanges, keptChanging } from '../../load/write/changes';
import { readReactions } from '../../postgres/reactions';
import { requireTable, storedColumns } from '../../postgres/table';
import { rowsOf } from '../scope';
import type { Subject } from './subject';
import { repeatedRows, type Rule } from './surplus';

export interface Removal extends Publication {
  keys: number;
}

const REPEATED = 'pg_temp.backfill_repeated';

/**
 * Removes one window's surplus rows. Call it inside a publish.
 *
 * 1. Lock the rows that go and those that stand in for them, so that no one deletes the latter meanwhile.
 * 2. Save them and delete them.
 * 3. Count again: as many rows are gone as were chosen, and no key.
 */
export async function removeSurplus(subject: Subject, rule: Rule, slot: Slot): Promise<Removal> {
  const { db, table, slicing } = subject;
  const scope = rowsOf(slicing.grid, slot.window);
  const before = await countKeys(subject, scope('t'));
  const isListed = `${scope('t')} and t.tableoid = r.rel and t.ctid = r.tid and t.xmin = r.version`;
  const [, , counted] = await db.batch([
    `create temp table ${REPEATED} on commit drop as ${repeatedRows(subject, rule, scope('t'))}`,
    `analyze ${REPEATED} (rel, tid, doomed)`,
    `select count(*) filter (where doomed)::float8 as doomed, count(*) = (
       select count(*) from (select from ${table.sql} t, ${REPEATED} r where ${isListed} for no key update of t) l) as locked
     from ${REPEATED}`,
  ]);
  const { doomed, locked } = counted!.rows[0] as { doomed: number; locked: boolean };
  if (!locked) throw keptChanging(table);
  if (doomed === 0) return { ...NO_CHANGE, ...before };

  // Read again, or a column that was added since the repair began would go unsaved.
  const current = await requireTable(db, table.sql);
  const write = {
    db,
    table: current,
    reactions: await readReactions(db, current),
    scope,
    stage: { sql: REPEATED, columns: [], rows: 0 },
    pairs: `select rel, tid as old_tid, null::tid as new_tid from ${REPEATED} where doomed`,
    updated: [],
    stamp: null,
  };
  const undo = new UndoLog(slot, storedColumns(current));
  const change = await applyChanges(write, await decideChanges(write, doomed), {
    region: scope,
    undo,
    repeatable: null,
  });
  const after = await countKeys(subject, scope('t'));
  if (after.keys < before.keys)
    throw contended(`rows of ${table.name} kept changing, or a trigger changed which were removed`);
  return { ...change, ...after };
}

function countKeys({ db, table, identity }: Subject, scope: string): Promise<{ rows: number; keys: number }> {
  return db.row(
    `select coalesce(sum(copies), 0)::float8 as rows, count(*)::float8 as keys
     from (select count(*) as copies from ${table.sql} t where ${scope} group by ${identity.values.join(', ')}) by_key`,
  );
}

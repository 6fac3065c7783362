import { isChange, NO_CHANGE, type Change } from '../../../ledger/receipts';
import type { UndoLog, UndoRecord } from '../../../ledger/undo-data';
import { mayAlterWrites, suspects, type Reactions } from '../../../postgres/reactions';
import {
  addDigests,
  columnList,
  columnNames,
  digestOfRows,
  digestRows,
  rowsInDigest,
  type Scope,
} from '../../../postgres/rows';
import type { Column } from '../../../postgres/table';
import { names } from '../../../text';
import { inPlace, insertion, mayBeOrder } from './arrangements';
import { refuseCascadingDelete, refuseOrphaningUpdate } from './cascade';
import {
  decideChanges,
  fetchingByPlace,
  isOld,
  keptChanging,
  type Changes,
  type Stamp,
  type Write,
  type Writing,
} from './changes';
import { compare, lackingPairs, pairingKey, type Comparison, type Sides } from './diff';
import { sparingFrozenRows } from './frozen-rows';
import { quickDifferences } from './matching';
import { writeObserved, type Repeatability } from './observed';

export interface Rewrite extends Sides {
  reactions: Reactions;
  /** Rows that share this key are updated in place. Default: the primary key, if the stage has it. */
  key: Column[];
  stamp: Stamp | null;
  undo: UndoLog | null;
  /** Only add what the table lacks. */
  addOnly?: boolean;
  /** Where `scope` picks just the rows to replace: the rows among which they lie. */
  among?: Scope;
  /** See `Application`. */
  digest?: string | null;
}

/** Makes the rows in scope equal to the stage by writing only those that differ. Call it inside a publish. */
export async function rewriteRows(rewrite: Rewrite, known?: Comparison): Promise<Change> {
  const { db, table, reactions, scope, stage, stamp, undo, addOnly, among, digest } = rewrite;
  const { present, same } = known ?? (await compare(rewrite));
  if (same) return NO_CHANGE;
  const key = addOnly ? [] : pairingKey(rewrite);
  const log = undo?.keyedBy(key) ?? null;
  if (present === 0 && !addOnly && !among && !mayAlterWrites(reactions)) return fillEmpty(rewrite, log);
  const pairs = addOnly ? lackingPairs(rewrite) : await quickDifferences(rewrite, key);
  const updated = stage.columns.filter((column) => !key.includes(column));
  const respelled = key.filter(({ exactEquality }) => !exactEquality);
  const region = among ?? scope;
  const write = { db, table, reactions, stage, scope: region, pairs, updated, respelled, stamp };
  const repeatable = among ? null : { key, removes: !addOnly, latestBy: null };
  const changes = await decideChanges(write, present + stage.rows);
  const change = await applyChanges({ ...write, changes, region }, { undo: log, repeatable, digest });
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

export interface Application {
  undo: UndoLog | null;
  /** Null where the write is not one that a run repeats. */
  repeatable: Repeatability | null;
  /** Every row that the write leaves in its region is its own, so an undo needs no list of them. */
  fillsRegion?: boolean;
  /** Of the region's rows after the write, where that is known beforehand. */
  digest?: string | null;
}

/** Makes `changes`, and saves exactly the rows that went and came for an undo. Call it inside a publish. */
export async function applyChanges(write: Writing, application: Application): Promise<Change> {
  return isChange(write.changes)
    ? sparingFrozenRows(write, () => makeChanges(write, application))
    : NO_CHANGE;
}

async function makeChanges(
  write: Writing,
  { undo, repeatable, fillsRegion = false, digest }: Application,
): Promise<Change> {
  const { db, table, reactions, changes, region } = write;
  const record = async (facts: Partial<UndoRecord> = {}): Promise<UndoRecord | undefined> =>
    undo?.record({
      whole: false,
      ...facts,
      digest: facts.digest ?? digest ?? (await digestRows(db, table.sql, region, undo.columns)),
    });
  const { added, changed, removed } = changes;
  const asGiven = !mayAlterWrites(reactions) && (await writeAsGiven(write, changes, undo, fillsRegion));
  if (asGiven) return { added, changed, removed, undo: await record(asGiven) };

  const observed = await writeObserved(write, repeatable);
  if (!observed) return NO_CHANGE;
  const { gone, written, altered, ...counts } = observed;
  if (undo) await db.batch([undo.removed(`${gone.sql} t`), undo.written(`${written.sql} t`)]);
  return {
    ...counts,
    undo: await record({ inFull: true, ...(!repeatable && { reset: columnNames(altered) }) }),
    warnings:
      altered.length === 0
        ? []
        : [`${suspects(reactions)} stored other values in ${names(columnNames(altered))} than were written`],
  };
}

/**
 * For a table that stores what it is given. Returns what it knows for the undo's record; or false, with nothing
 * written, if a constraint may only dislike the order.
 */
async function writeAsGiven(
  write: Write,
  changes: Changes,
  undo: UndoLog | null,
  fillsRegion: boolean,
): Promise<Partial<UndoRecord> | false> {
  if (changes.removed > 0)
    await refuseCascadingDelete(write, `select rel, old_tid from ${changes.sql} c where new_tid is null`);
  await refuseOrphaningUpdate(write, changes, true);
  return fetchingByPlace(write.db, changes, () => saveAndWrite(write, changes, undo, fillsRegion));
}

async function saveAndWrite(
  write: Write,
  changes: Changes,
  undo: UndoLog | null,
  fillsRegion: boolean,
): Promise<Partial<UndoRecord> | false> {
  const { db, table } = write;
  const replaces = changes.changed + changes.removed > 0;
  // A ctid names one version of a row, so the row that is then replaced is the one saved here.
  if (replaces)
    await db.batch([
      'savepoint as_given',
      ...(undo ? [undo.removed(`${table.sql} t, ${changes.sql} c where ${isOld(write)}`)] : []),
    ]);
  try {
    let total = '0:0';
    for (const { verb, sql, rows } of inPlace(write, changes)) {
      const written =
        undo && verb !== 'delete' && `with written as (${sql} returning ${columnList(undo.columns, 't')})`;
      const digest =
        written &&
        fillsRegion &&
        (await db.row<{ digest: string }>(`${written} ${digestOfRows('written t', undo.columns)}`)).digest;
      const affected = digest
        ? rowsInDigest(digest)
        : await db.execute(written ? `${written} ${undo.added('written t')}` : sql);
      if (affected !== rows) throw keptChanging(table);
      if (digest) total = addDigests(total, digest);
    }
    return fillsRegion ? { whole: true, digest: total } : {};
  } catch (error) {
    if (!replaces || !mayBeOrder(error)) throw error;
    await db.execute('rollback to as_given');
    return false;
  }
}

import { contended } from '../../ledger/fence';
import { NO_CHANGE, type Change } from '../../ledger/receipts';
import { positionOf } from '../../postgres/bounds';
import { columnList, differs, digestRows, field, sameKey, type Scope } from '../../postgres/rows';
import { storedColumns, type Column } from '../../postgres/table';
import type { Span } from '../../windows/window';
import { assignments, insertion, stampOf } from '../insertion';
import { namedKey, undoLogOf, type Job, type Load } from '../job';
import type { StagedRows } from '../stage';

export interface MergeRule {
  /** Whether rows with a new key are inserted. */
  inserts: boolean;
  /** When staged row `s` replaces a differing row `t` with its key. */
  wins: string;
}

const PENDING = 'pg_temp.backfill_pending';

/** Whether two windows can hold the same key, so that their publishes must take turns. */
export function sharesKeys({ pipeline: { target, window } }: Job): boolean {
  if (target.mode === 'overwrite') return false;
  const inKey = ({ column }: { column?: string }): boolean =>
    column !== undefined && (!Array.isArray(target.key) || target.key.includes(column));
  return ![window.range, window.by].every((part) => !part || inKey(part));
}

/** The rows `t` that a staged key can match: the window's where that is sure, which lets the planner prune. */
export function candidates(load: Load): string {
  return sharesKeys(load) ? 'true' : load.scope('t');
}

/** The staged columns that a merge may change. UPDATE cannot set a GENERATED ALWAYS identity. */
export function updatable(job: Job, { columns }: StagedRows): Column[] {
  return columns.filter((column) => !namedKey(job).includes(column) && column.identity !== 'always');
}

/** A MERGE on the named key that leaves equal rows alone. Call it inside a publish. */
export async function mergeRows(
  load: Load,
  stage: StagedRows,
  { inserts, wins }: MergeRule,
): Promise<Change> {
  const { db, table, loadIdColumn } = load;
  const key = namedKey(load);
  const values = updatable(load, stage);
  const matches = `${candidates(load)} and ${sameKey('s', 't', key)}`;
  const replaces = `${differs('s', 't', values)} and (${wins})`;
  const pick = (isNew: boolean, condition: string): string =>
    `select ${columnList(stage.columns, 's')}, ${isNew} as backfill_is_new from ${stage.sql} s where ${condition}`;
  const [, , , counted] = await db.batch([
    `analyze ${stage.sql} (${columnList(key)})`,
    `create temp table ${PENDING} on commit drop as
       ${pick(false, `exists (select from ${table.sql} t where ${matches} and ${replaces})`)}
       ${inserts ? `union all ${pick(true, `not exists (select from ${table.sql} t where ${matches})`)}` : ''}`,
    `analyze ${PENDING} (${columnList(key)}, backfill_is_new)`,
    `select count(*) filter (where backfill_is_new)::float8 as added, count(*) filter (where not backfill_is_new)::float8 as changed from ${PENDING}`,
  ]);
  const change: Change = { ...NO_CHANGE, ...(counted!.rows[0] as Pick<Change, 'added' | 'changed'>) };
  if (change.added + change.changed === 0) return change;

  const touched: Scope = (alias) =>
    `${candidates(load)} and (${columnList(key, alias)}) in (select ${columnList(key)} from ${PENDING})`;
  // An update answers for its own columns only: the application may be changing the others.
  const undo = undoLogOf(
    load,
    storedColumns(table).filter(
      (column) => inserts || stage.columns.includes(column) || column === loadIdColumn,
    ),
  );
  if (change.changed > 0) {
    if (undo) await db.execute(undo.removed(`${table.sql} t where ${touched('t')} for no key update of t`));
    change.moved = await movedFrom(load, touched);
  }
  const stamp = stampOf(load);
  const { into, values: inserted } = insertion(stage.columns, stamp);
  const merged = await db.execute(
    `merge into ${table.sql} t using ${PENDING} s on ${matches}
     ${change.changed > 0 ? `when matched and not s.backfill_is_new and ${differs('s', 't', values)} then update set ${assignments(values, stamp)}` : ''}
     ${change.added > 0 ? `when not matched and s.backfill_is_new then insert ${into} values (${inserted})` : ''}`,
  );
  if (merged < change.added + change.changed)
    throw contended(`rows of ${table.name} kept changing, or a trigger kept them from being written`);
  if (!undo) return change;
  await db.execute(undo.keys(key, `${PENDING} t`));
  const digest = await digestRows(db, table.sql, touched, undo.columns);
  return { ...change, undo: undo.record({ key, scope: 'keys', everyColumn: inserts, whole: true, digest }) };
}

/** The stretch of other windows that lose a row to this one, since their readers go stale too. */
async function movedFrom(load: Load, touched: Scope): Promise<Span | undefined> {
  const { db, table, grid, scope } = load;
  if (!grid.axis || !grid.column || !sharesKeys(load)) return undefined;
  const position = positionOf(grid.axis, field('t', { name: grid.column }));
  const { lo, hi } = await db.row<{ lo: string | null; hi: string }>(
    `select min(${position}) as lo, max(${position}) + 1 as hi from ${table.sql} t
     where ${touched('t')} and not (${scope('t')}) and abs(${position}) < 'infinity'`,
  );
  return lo === null ? undefined : { lo: BigInt(lo), hi: BigInt(hi) };
}

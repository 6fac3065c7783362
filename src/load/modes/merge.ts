import type { Change } from '../../ledger/receipts';
import { keyMask } from '../../ledger/reversals';
import { positionOf } from '../../postgres/bounds';
import { keyAmong, sameKey } from '../../postgres/keys';
import { columnList, differs, everyRow, field, type Scope } from '../../postgres/rows';
import { storedColumns, type Column } from '../../postgres/table';
import { onlySelectsInput } from '../../windows/window';
import { namedKey, undoLogOf, type Job, type Load } from '../job';
import { placesRows, type StagedRows } from '../stage';
import { applyChanges } from '../write/apply';
import { decideChanges, writtenRows, type Changes, type Write } from '../write/changes';
import { stampOf } from '../write/statements';

export interface MergeRule {
  /** Whether rows with a new key are inserted. */
  inserts: boolean;
  /** When staged row `s` replaces a differing row `t` with its key. */
  wins: string;
  /** The column that `wins` goes by, if it goes by one. */
  latestBy: Column | null;
}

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

/** Writes the staged rows whose key is new, or that win over a differing row with their key. Call it inside a publish. */
export async function mergeRows(
  load: Load,
  stage: StagedRows,
  { inserts, wins, latestBy }: MergeRule,
): Promise<Change> {
  const { db, table, reactions, loadIdColumn } = load;
  const key = namedKey(load);
  const updated = updatable(load, stage);
  const scope = sharesKeys(load) ? everyRow : load.scope;
  const matches = `${scope('t')} and ${sameKey('s', 't', key)}`;
  const pairs = `select t.tableoid as rel, t.ctid as old_tid, s.ctid as new_tid from ${stage.sql} s join ${table.sql} t on ${matches}
    where ${differs('s', 't', updated)} and (${wins})
    ${inserts ? `union all select null, null, s.ctid from ${stage.sql} s where not exists (select from ${table.sql} t where ${matches})` : ''}`;
  const write = { db, table, reactions, stage, scope, pairs, updated, stamp: stampOf(load) };
  await db.execute(`analyze ${stage.sql} (${columnList(key)})`);
  const changes = await decideChanges(write, stage.rows);
  const { moved, leans } = sharesKeys(load) ? await traceOtherWindows(load, write, changes) : {};
  // An update answers for its own columns only: the application may be changing the others.
  const columns = storedColumns(table).filter(
    (column) => inserts || stage.columns.includes(column) || column === loadIdColumn,
  );
  const undo = undoLogOf(load, columns)?.keyedBy(key) ?? null;
  const written = writtenRows(write, changes);
  const region: Scope = (alias) => `${scope(alias)} and ${keyAmong(key, written)(alias)}`;
  const change = await applyChanges(write, changes, {
    region,
    undo,
    repeatable: { key, removes: false, latestBy },
  });
  if (!undo || !change.undo) return { ...change, moved, leans };
  await db.execute(undo.keys(`${written} t`));
  return { ...change, moved, leans, undo: { ...change.undo, scope: 'keys', everyColumn: inserts } };
}

/** Which other windows lose a row to this one, and which of their rows this one leaves in place of its own. */
async function traceOtherWindows(
  load: Load,
  write: Write,
  changes: Changes,
): Promise<Pick<Change, 'moved' | 'leans'>> {
  const { db, table, grid, scope } = load;
  const key = namedKey(load);
  const position =
    grid.axis && grid.column ? positionOf(grid.axis, field('t', { name: grid.column })) : 'null::numeric';
  const isMoved = `c.new_tid is not null and not (${scope('t')}) and abs(${position}) < 'infinity'`;
  const { lo, hi, leans } = await db.row<{ lo: string | null; hi: string; leans: string }>(
    `select min(${position}) filter (where ${isMoved}) as lo, max(${position}) filter (where ${isMoved}) + 1 as hi,
       ${keyMask('t', key, 'c.new_tid is null')} as leans
     from ${write.stage.sql} s join ${table.sql} t on ${sameKey('s', 't', key)} left join ${changes.sql} c on c.new_tid = s.ctid
     where ${tableTellsWindow(load, write.stage) ? `(${scope('t')}) is not true` : 'true'}`,
  );
  return { moved: lo === null ? undefined : { lo: BigInt(lo), hi: BigInt(hi) }, leans };
}

/** Whether the table's rows tell which window they came from. */
export function tableTellsWindow(load: Load, stage: StagedRows): boolean {
  return placesRows(load, stage) && !onlySelectsInput(load.grid, load.window);
}

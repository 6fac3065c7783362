import { BackfillError } from '../errors';
import { requireOpenRun, runLock } from '../ledger/runs';
import { stageName } from '../ledger/undo-data';
import { advisoryLock, LIMIT_IDLE_TIME } from '../postgres/locks';
import { makePrivate } from '../postgres/privileges';
import { columnList, columnNames } from '../postgres/rows';
import { identifier } from '../postgres/sql';
import { RAISE_WORK_MEM } from '../postgres/transaction';
import type { FailureCode } from '../protocol';
import type { Filled, FillRequest, SharedInput, Source } from '../sources/source';
import { placingColumns } from '../windows/window';
import type { Load } from './job';
import { inTransaction } from './publish';
import { columnDefinitions } from './stage';

/** An index costs about eight scans, and all windows wait for it, whereas their scans run side by side. */
const FEW_WINDOWS = 16;

/** How the one read of an input ended. A fault is kept, so that no other window reads the input again. */
type Note =
  | (Pick<Filled, 'input' | 'warnings'> & { columns: string[] | null })
  | { fault: { code: FailureCode; message: string; detail?: string } };

/** Both are unlogged. A crash empties the note along with the rows, and the input is then read again. */
interface Tables {
  rows: string;
  note: string;
}

/**
 * The source from which a run stages this window. Where windows share their input, that is a table of
 * the run. If the table is yet to be filled, the result is a function that does so, to be called
 * outside the window's transaction.
 *
 * Call it after the claim. The table is named for the input's present content, so its rows are as
 * new as the token says, however long ago they were read.
 */
export async function sourceInRun(load: Load): Promise<Source | (() => Promise<undefined>)> {
  const { source, step } = load;
  const input = step.total > 1 ? await source.share?.(load) : null;
  if (!input) return source;
  const name = stageName(step.run, `${step.step}x${input.id}`);
  const tables = { rows: name, note: `${name}_note` };
  const note = await readNote(load, tables);
  if (!note) return () => inTransaction(load, () => readOnce(load, input, tables));
  if ('fault' in note) throw new BackfillError(note.fault.code, note.fault.message, note.fault);

  const fill = async ({ db, stage, columns }: FillRequest): Promise<Filled> => {
    const supplied = note.columns && columns.filter(({ name }) => note.columns!.includes(name));
    const list = columnList(supplied ?? columns);
    const rows = await db.execute(
      `insert into ${stage} (${list}) select ${list} from ${sqlOf(tables.rows)} s where ${load.scope('s')}`,
    );
    return { ...note, rows, columns: supplied };
  };
  return { inDatabase: false, fill };
}

async function readNote({ db }: Load, tables: Tables): Promise<Note | undefined> {
  const exists = await db.execute(
    `select from pg_class where relnamespace = '_backfill'::regnamespace and relname = $1`,
    [tables.note],
  );
  return exists
    ? (await db.rows<{ note: Note }>(`select note from ${sqlOf(tables.note)}`))[0]?.note
    : undefined;
}

async function readOnce(load: Load, input: SharedInput, tables: Tables): Promise<undefined> {
  const { db, step, writable } = load;
  await db.execute(`select ${advisoryLock(tables.rows, 'exclusive')}`);
  await requireOpenRun(db, step.run);
  if (await readNote(load, tables)) return;
  const [rows, note] = [sqlOf(tables.rows), sqlOf(tables.note)];
  await db.batch([
    `drop table if exists ${rows}, ${note}`,
    `create unlogged table ${rows} (${columnDefinitions(writable)}) with (autovacuum_enabled = off)`,
    `create unlogged table ${note} (note json not null)`,
  ]);
  for (const table of [rows, note]) await makePrivate(db, table);
  await db.execute(`insert into ${note} values ($1)`, [JSON.stringify(await fillRows(load, input, rows))]);
  // Closing the run drops its tables, so none may appear after that.
  await db.batch([LIMIT_IDLE_TIME, `select ${runLock(step.run, 'shared')}`]);
  await requireOpenRun(db, step.run);
}

async function fillRows(load: Load, input: SharedInput, stage: string): Promise<Note> {
  const { db, grid, step, writable } = load;
  await db.execute('savepoint shared_rows');
  try {
    const filled = await input.fill({ ...load, stage, columns: writable });
    const placing = placingColumns(grid)
      .map((name) => identifier(name))
      .join(', ');
    if (step.total > FEW_WINDOWS)
      await db.batch([
        RAISE_WORK_MEM,
        `create index on ${stage} (${placing})`,
        `analyze ${stage} (${placing})`,
      ]);
    return { ...filled, columns: filled.columns && columnNames(filled.columns) };
  } catch (error) {
    if (!(error instanceof BackfillError) || error.retryable) throw error;
    await db.execute('rollback to shared_rows');
    return { fault: { code: error.code, message: error.message, detail: error.detail } };
  }
}

function sqlOf(name: string): string {
  return identifier('_backfill', name);
}

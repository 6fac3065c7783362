import { BackfillError } from '../errors';
import type { Connection } from '../postgres/connection';
import { DEADLOCK, isCatalogRace, sqlState } from '../postgres/errors';
import { advisoryKey, advisoryLock, allOf, LIMIT_IDLE_TIME, literal } from '../postgres/sql';
import { receiptOf, type Receipt, type Slot } from './receipts';
import { runClosed, runLock } from './runs';
import { toWindowRow, type Step } from './steps';

export interface Claim {
  /** Taken before the source is read: whatever is published with a later token may be newer. */
  token: string;
  /** Set when an earlier attempt has already settled the window. */
  receipt: Receipt | null;
}

/** `superseded`: a run that read the source after our claim has published this very window. */
export type Verdict = 'clear' | 'superseded' | Receipt;

const CONTENDED = 'contended';

/** An error that asks for the window to be claimed and staged again. */
export function contended(cause: string): BackfillError {
  return new BackfillError(CONTENDED, `${cause}; run the window again when the table is quieter`, {
    retryable: true,
  });
}

/** Whether another writer got in the way, so that a fresh attempt may well succeed. */
export function lostRace(error: unknown): boolean {
  return (
    (error instanceof BackfillError && error.code === CONTENDED) ||
    sqlState(error) === DEADLOCK ||
    isCatalogRace(error)
  );
}

/** `reads` are the roots of the upstream tables. Call it inside the window's transaction. */
export async function claimWindow(db: Connection, slot: Slot, reads: readonly number[] = []): Promise<Claim> {
  // Waits out upstream receipts that have a token but no commit yet. Ours would be the later
  // token although we cannot see their rows, and the window would never turn stale.
  const barriers = reads.toSorted().map((root) => `select ${advisoryLock(`receipts ${root}`, 'exclusive')}`);
  const claim = `select nextval('_backfill.tokens') as token, ${factsOf(slot)}`;
  const statements =
    barriers.length > 0
      ? ['savepoint claim', ...barriers, claim, 'rollback to claim', 'release claim']
      : [claim];
  const results = await db.batch(statements);
  return requireOpen(results[statements.indexOf(claim)]!.rows[0] as Claim & SlotFacts);
}

/**
 * Takes the locks of a publish, and says whether it may go ahead. Windows of one grid are published
 * side by side; `wholeTable` and a change of grid lock out all the others.
 */
export async function passFence(
  db: Connection,
  slot: Slot,
  token: string,
  wholeTable: boolean,
): Promise<Verdict> {
  const { run, root, grid } = slot.step;
  const gridIsOurs = hasGrid(slot.step);
  const windowLocks = `${advisoryLock(`table ${root}`, 'shared')}::text || ${advisoryLock(windowLockName(slot), 'exclusive')}::text`;
  const [, , locked, read] = await db.batch([
    LIMIT_IDLE_TIME,
    `select ${runLock(run, 'shared')}`,
    `select shared, case when shared then ${windowLocks} else ${advisoryLock(`table ${root}`, 'exclusive')}::text end
     from (select ${wholeTable ? 'false' : gridIsOurs} as shared offset 0) choice`,
    // A statement of its own: its snapshot must be younger than the wait for the locks.
    `select ${factsOf(slot)}, ${gridIsOurs} as "gridIsOurs", (${rivals(slot.step, constantsOf(slot), token)}) as superseded`,
  ]);
  const { shared } = locked!.rows[0] as { shared: boolean };
  const found = requireOpen(read!.rows[0] as SlotFacts & { gridIsOurs: boolean; superseded: boolean | null });
  if (found.receipt) return found.receipt;
  if (found.superseded) return 'superseded';
  // The rival claimed first, but it may have read last. Only a fresh read is surely no older.
  if (found.superseded === false || (shared && !found.gridIsOurs))
    throw contended('other runs kept publishing these rows');
  if (!wholeTable && !found.gridIsOurs) {
    await db.execute(
      'insert into _backfill.grids values ($1::oid, $2) on conflict (root) do update set grid = $2',
      [root, grid.id],
    );
  }
  return 'clear';
}

/**
 * The fence for windows of one step that share a claim. Returns those that are clear, and leaves the verdict on
 * the others to `passFence`. It waits for no window's lock, so two groups cannot deadlock whatever their order.
 */
export async function passFenceTogether<S extends Slot>(
  db: Connection,
  slots: readonly S[],
  token: string,
): Promise<S[]> {
  const { step } = slots[0]!;
  const tries = slots.map((slot) => `pg_try_advisory_xact_lock(${advisoryKey(windowLockName(slot))})`);
  const rows = slots.map(({ ordinal, window }) => ({ place: ordinal, ...toWindowRow(window) }));
  const window = { label: 'w.label', key: 'w.key', lo: 'w.lo', hi: 'w.hi' };
  const [, , , locked, read] = await db.batch([
    LIMIT_IDLE_TIME,
    `select ${runLock(step.run, 'shared')}`,
    `select ${advisoryLock(`table ${step.root}`, 'shared')}`,
    `select to_json(array[${tries.join(', ')}]) as held`,
    // The windows of a step do not overlap, and its own receipts are most of those that are published meanwhile.
    `with later as materialized (select * from ${publishedSince(step, token)} r where (run, step) <> (${step.run}, ${step.step}))
     select ${isOpen(step)} as open, to_json(array(
       select place from json_to_recordset(${literal(JSON.stringify(rows))}) w(place int, label text, key text, lo numeric, hi numeric)
       where ${hasGrid(step)} and not ${hasFrozenPeriods(step)}
         and (${receiptOf({ step, ordinal: 'place' })}) is null and (${rivals(step, window, token, 'later')}) is null)) as clear`,
  ]);
  const { held } = locked!.rows[0] as { held: boolean[] };
  const { clear } = requireOpen(read!.rows[0] as { open: boolean | null; clear: number[] });
  return slots.filter(({ ordinal }, index) => held[index] && clear.includes(ordinal));
}

/** SQL for whether some of the table's rows may be frozen. Only a window's own publish finds out which. */
export function hasFrozenPeriods({ root }: Pick<Step, 'root'>): string {
  return `exists (select from _backfill.frozen where root = ${root}::oid)`;
}

function windowLockName({ step, window }: Slot): string {
  return `window ${step.root} ${window.label}`;
}

function hasGrid({ root, grid }: Step): string {
  return `exists (select from _backfill.grids where root = ${root}::oid and grid = ${literal(grid.id)})`;
}

function isOpen({ run }: Step): string {
  return `(select closed_at is null from _backfill.runs where run = ${run})`;
}

interface SlotFacts {
  open: boolean | null;
  receipt: Receipt | null;
}

function factsOf(slot: Slot): string {
  return `${isOpen(slot.step)} as open, (${receiptOf(slot)}) as receipt`;
}

function requireOpen<T extends Pick<SlotFacts, 'open'>>(found: T): T {
  if (!found.open) throw runClosed();
  return found;
}

/** A window's columns in the ledger, each as SQL. */
type WindowSql = Record<'label' | 'key' | 'lo' | 'hi', string>;

function constantsOf({ window: { label, key, span } }: Slot): WindowSql {
  return {
    label: literal(label),
    key: literal(key),
    lo: String(span?.lo ?? null),
    hi: String(span?.hi ?? null),
  };
}

/** A large run outgrows the ledger's statistics. The closed range and the OFFSET keep the planner on the index. */
function publishedSince({ root }: Step, token: string): string {
  return `(select run, step, label, key, lo, hi, token from _backfill.receipts
    where root = ${root}::oid and published > ${token} and published < 9e18::int8 offset 0)`;
}

/** Null if nothing that overlaps was published since the claim; else whether that supersedes us. */
function rivals(
  step: Step,
  { label, key, lo, hi }: WindowSql,
  token: string,
  later = publishedSince(step, token),
): string {
  const { grid } = step;
  const samePipeline = `s.pipeline = ${literal(step.pipeline)}`;
  const sameColumn = `s.grid->>'column' is not distinct from ${literal(grid.column)}`;
  const sameScale = `s.grid->>'scale' is not distinct from ${literal(grid.scale ?? null)}`;
  const sameWindow = `s.grid->>'id' = ${literal(grid.id)} and r.label = ${label}`;
  // Where either side has no span or no key, the comparison is NULL, and they overlap.
  const overlapping = allOf([
    `${samePipeline} or ${sameColumn}`,
    `(${sameColumn} and ${sameScale} and (r.hi <= ${lo} or r.lo >= ${hi})) is not true`,
    `(s.grid->>'keyColumn' is not distinct from ${literal(grid.keyColumn)} and r.key <> ${key}) is not true`,
  ]);
  return `select bool_or((${samePipeline} and ${sameWindow} and r.token > ${token}) is true)
    from ${later} r join _backfill.steps s using (run, step) where ${overlapping}`;
}

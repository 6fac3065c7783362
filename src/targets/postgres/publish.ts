import { passFence } from '../../ledger/fence';
import { readRules } from '../../ledger/frozen';
import {
  recordSkip,
  writeReceipt,
  type Change,
  type PlannedSlot,
  type Publication,
  type Receipt,
  type Slot,
} from '../../ledger/receipts';
import type { Connection } from '../../postgres/connection';
import type { Partition } from '../../postgres/partition-tree';
import type { Reactions } from '../../postgres/reactions';
import { hasSpellings } from '../../postgres/rows';
import type { Table } from '../../postgres/table';
import { transaction } from '../../postgres/transaction';
import { sharesKeys, type Job, type Work } from '../../stage/job';
import type { Stage } from '../../stage/stage';
import { Frozen, FROZEN } from '../frozen';
import { publicationOf, SUPERSEDED } from '../publication';
import type { LoadAttempt } from '../target';
import { replaceQuarantined } from './quarantine';
import type { Stamp } from './write/changes';
import { guarding, keepingFrozenRows } from './write/frozen-rows';

/** A job on a PostgreSQL table. */
export interface TableJob extends Job {
  reactions: Reactions;
  /** The table of `onBadRow`, once a run has prepared it. */
  quarantine: Table | undefined;
  /** As they were when the job was prepared: good for a guess, not for DDL. */
  partitions: Partition | null;
}

export type TableWork = Work<TableJob>;

/** Work that a run will publish. Only this has a slot. */
export interface Load extends TableWork, LoadAttempt {
  slot: PlannedSlot;
  /** It is one of many in a transaction, which takes one lock for the table rather than one for each window. */
  inCutover?: boolean;
}

export function inTransaction<T>({ db, job, tag }: Load, work: () => Promise<T>): Promise<T> {
  return transaction(db, { timeZone: job.grid.timeZone, tag }, work);
}

export function publishStage(
  load: Load,
  token: string,
  stage: Stage,
  write: () => Promise<Change>,
): Promise<Receipt> {
  // Two spellings of one key are two labels, and so would not meet at the window's lock.
  const alone =
    load.inCutover ||
    sharesKeys(load.job) ||
    (load.job.keyColumn !== null && hasSpellings(load.job.keyColumn));
  return publish(load.db, load.slot, token, alone, async (frozen) =>
    publicationOf(load.job, load.slot, stage, {
      ...(await writeWindow(load, frozen, write)),
      quarantined: await replaceQuarantined(load, stage),
    }),
  );
}

/** A swap, or the filling of an empty window, lists no changes, so there the window's frozen rows are compared. */
function writeWindow(load: Load, frozen: Frozen, write: () => Promise<Change>): Promise<Change> {
  const { db, job, window, scope } = load;
  return job.pipeline.mode.removes && frozen.mayMeet(job.grid, window)
    ? keepingFrozenRows(db, job.table, scope, write)
    : write();
}

export function stampOf({ job, slot }: Pick<Load, 'job' | 'slot'>): Stamp | null {
  return job.loadIdColumn && { column: job.loadIdColumn, loadId: slot.step.loadId };
}

/**
 * The only way in which rows reach a table: behind the fence, and in one transaction with their
 * receipt. `write` must not stream to or from the client, which could freeze with the locks held.
 */
export async function publish(
  db: Connection,
  slot: Slot,
  token: string,
  wholeTable: boolean,
  write: (frozen: Frozen) => Promise<Publication>,
): Promise<Receipt> {
  const verdict = await passFence(db, slot, token, wholeTable);
  if (verdict === 'superseded') return recordSkip(db, slot, SUPERSEDED);
  if (verdict !== 'clear') return verdict;
  const { run, root, grid, pipeline, tableName } = slot.step;
  // Only now, since a period may have been closed while the window was staged, or awaited review.
  const frozen = await Frozen.by(db, await readRules(db, root, run));
  if (!frozen.holds(grid, slot.window))
    return writeReceipt(db, slot, token, await guarding(db, frozen, () => write(frozen)));
  // A repair or an undo that passed over a window would seem to have done its job.
  if (pipeline === null) throw frozen.refusal(`this would change rows of ${tableName}`);
  return recordSkip(db, slot, FROZEN);
}

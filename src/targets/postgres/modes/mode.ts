import type { BackfillError } from '../../../errors';
import type { Change } from '../../../ledger/receipts';
import type { Stage, StagedRows } from '../../../stage/stage';
import type { Choice } from '../partitions/strategy';
import type { Load, TableWork } from '../publish';

/** How a checked stage reaches a PostgreSQL table. What it may do to rows is in `MODE_RULES`. */
export interface Mode {
  /** Adds to a checked stage what the mode wants of the table's own rows. */
  complete?(work: TableWork, stage: Stage): Promise<void>;
  /** Runs inside a publish, behind the fence. */
  write(load: Load, stage: Stage): Promise<Change>;
  /** What `write` would do, from the same queries. It locks and writes nothing. */
  preview(work: TableWork, stage: Stage, hasLedger: boolean): Promise<Preview> | Preview;
  /** For a mode that can also publish by a swap: which way, and why. */
  strategy?(work: TableWork, stage: Stage): Promise<Choice>;
  /** The same for a dry run, which has no stage. */
  expectStrategy?(work: TableWork, known: Map<number, Promise<Choice>>): Promise<Choice>;
}

export interface Preview {
  /** A query like `Write.pairs`; null if the table is to be left as it is. */
  pairs: string | null;
  /** The rows that `pairs` refers to, where those are not the stage's own. */
  stage?: StagedRows;
  /** Another, for the rows that a run would leave alone although they have no reason to differ. */
  kept?: string;
  /** Why a run would fail instead. */
  refusal?: BackfillError;
}

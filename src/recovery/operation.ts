import { randomUUID } from 'node:crypto';
import { BackfillError } from '../errors';
import { claimWindow, lostRace } from '../ledger/fence';
import { migrate } from '../ledger/migrate';
import { prune, tidyRun } from '../ledger/prune';
import { recordFailure, type Publication, type Slot } from '../ledger/receipts';
import { fenceRun, newRunId, openRun, recordOutcome, type NewRun, type Run } from '../ledger/runs';
import { findStep, insertStep, type NewStep } from '../ledger/steps';
import type { RecordedFailure } from '../ledger/summary';
import { attemptTag } from '../ledger/tags';
import type { Connection } from '../postgres/connection';
import { RAISE_WORK_MEM, transaction } from '../postgres/transaction';
import { publish } from '../targets/postgres/publish';
import type { Window } from '../windows/window';

const MAX_ATTEMPTS = 8;

/** A repair or an undo: a run in the ledger that this process drives, without Temporal. */
export class Operation {
  readonly failures: RecordedFailure[] = [];

  private constructor(
    private readonly db: Connection,
    readonly run: Run,
  ) {}

  static async open(db: Connection, facts: Pick<NewRun, 'kind' | 'subject' | 'input'>): Promise<Operation> {
    await migrate(db);
    return new Operation(
      db,
      await openRun(db, { ...facts, runId: newRunId(facts.kind), loadId: randomUUID(), asOf: Date.now() }),
    );
  }

  /** Returns a slot for each of `windows`. */
  async plan(
    facts: Pick<NewStep, 'step' | 'table' | 'grid' | 'undoForMs'>,
    windows: readonly Window[],
  ): Promise<Slot[]> {
    const { db, run } = this;
    const unowned = { pipeline: null, fingerprint: null, catchUp: false, warnings: [], notify: false };
    const planned = windows.map((window) => ({ ...window, partial: false, blockedBy: null }));
    await transaction(db, {}, () => insertStep(db, { ...facts, ...unowned, run: run.run }, [planned]));
    const step = (await findStep(db, { loadId: run.loadId, step: facts.step }))!;
    return windows.map((window, ordinal) => ({ step, ordinal, window }));
  }

  /** Writes one window behind the fence. A window that fails is left as it was, recorded, and gives undefined. */
  async publish<P extends Publication>(slot: Slot, write: () => Promise<P>): Promise<P | undefined> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt(slot, attempt, write);
      } catch (error) {
        if (!(error instanceof BackfillError) || ['unreachable', 'cancelled'].includes(error.code))
          throw error;
        if (lostRace(error) && attempt < MAX_ATTEMPTS) continue;
        await recordFailure(this.db, slot, error);
        const { code, message, detail = null } = error;
        this.failures.push({ window: slot.window.label, code, message, detail });
        return undefined;
      }
    }
  }

  async close(): Promise<void> {
    const { db, run } = this;
    await fenceRun(db, run.run);
    await recordOutcome(db, run.run, this.failures.length > 0 ? 'failed' : 'completed');
    await tidyRun(db, run.run);
    await prune(db);
  }

  private attempt<P extends Publication>(
    slot: Slot,
    attempt: number,
    write: () => Promise<P>,
  ): Promise<P | undefined> {
    const { db } = this;
    const { run, step, grid } = slot.step;
    const tag = attemptTag(run, step, slot.ordinal, attempt);
    return transaction(db, { timeZone: grid.timeZone, tag }, async () => {
      await db.execute(RAISE_WORK_MEM);
      const { token } = await claimWindow(db, slot);
      let written: P | undefined;
      // The whole table, because these windows need not line up with those of a run that is loading it.
      await publish(db, slot, token, true, async () => (written = await write()));
      return written;
    });
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { BackfillError } from '../../errors';
import { readPrecedent } from '../../ledger/states';
import { checkStage } from '../../load/checks';
import type { Load } from '../../load/job';
import type { Stage } from '../../load/stage';
import { timeZoneOf } from '../../pipeline/project';
import type { Connection } from '../../postgres/connection';
import { transaction } from '../../postgres/transaction';
import type { Inspection } from '../../sources/sql/inspection';
import { count } from '../../text';
import { causeOfMismatch, causesInTable, causesOfVariation } from './causes';
import { compute, recompute } from './recompute';
import { rehearse, type Rehearsal } from './rehearsal';
import type { Contrast, WindowFinding } from './report';
import type { Chosen } from './scope';
import { contrastWithTarget } from './target';

/** Verifies the windows of one pipeline, one after the other. */
export class WindowVerifier {
  readonly warnings = new Set<string>();
  private crossedSecond = false;

  constructor(
    private readonly rehearsal: Rehearsal,
    /** Null unless the source is SQL. */
    private readonly inspection: Inspection | null,
  ) {}

  /**
   * 1. Compute the window as a run would.
   * 2. Compute it again on another connection, in the same snapshot, with its input reordered.
   * 3. Compare the first result with the table, and run the pipeline's checks on it.
   */
  async verify(db: Connection, { window, condition }: Chosen): Promise<WindowFinding> {
    const { pipeline, source, hasLedger } = this.rehearsal;
    // What could not be computed is neither reproducible nor a match.
    const finding: WindowFinding = {
      window: window.label,
      reproducible: false,
      matchesTarget: false,
      computations: null,
      target: null,
      causes: [],
      failure: null,
    };
    const examine = async (load: Load, snapshot: string): Promise<void> => {
      const stage = await compute(load, hasLedger ? await readPrecedent(db, load) : undefined);
      finding.computations = await this.repeat(load, stage, snapshot);
      finding.reproducible = !finding.computations;
      finding.target = await contrastWithTarget(load, stage, hasLedger);
      finding.matchesTarget = !finding.target;
      if (finding.computations)
        finding.causes = causesOfVariation(load, this.inspection, finding.computations);
      else if (finding.target)
        finding.causes = [causeOfMismatch(condition, finding.target), ...causesInTable(load)];
      await checkStage(load, stage);
      refuseWipe(load, stage, finding);
    };
    try {
      await transaction(db, { timeZone: timeZoneOf(pipeline), repeatableRead: true }, async () => {
        const { snapshot } = await db.row<{ snapshot: string }>('select pg_export_snapshot() as snapshot');
        const load = await rehearse(db, this.rehearsal, window);
        await (source.freeze?.(load, () => examine(load, snapshot)) ?? examine(load, snapshot));
      });
    } catch (error) {
      if (!(error instanceof BackfillError) || error.code === 'unreachable') throw error;
      finding.failure = { code: error.code, message: error.message, detail: error.detail ?? null };
    }
    return finding;
  }

  private async repeat(load: Load, stage: Stage, snapshot: string): Promise<Contrast | null> {
    if (stage.rows > 0) await this.letClockMove();
    const warn = (warning: string): void => void this.warnings.add(warning);
    // An index may have made the first computation read in reverse too, so where order can matter both are tried.
    const orders = this.inspection?.hazards.length
      ? (['reverse', 'forward'] as const)
      : (['reverse'] as const);
    return load.db.aside(async (db) => {
      for (const order of orders) {
        const contrast = await recompute(load, stage, { db, snapshot, order, warn });
        if (contrast) return contrast;
      }
      return null;
    });
  }

  /** Code that we cannot see into may read the real clock, and be quick enough to read the same twice. */
  private async letClockMove(): Promise<void> {
    const { inspection, rehearsal } = this;
    if (!('rows' in rehearsal.pipeline.source) && !inspection?.doubts.length) return;
    // Once is enough to catch a clock that is read in whole seconds.
    await sleep(2 + (this.crossedSecond ? 0 : 1000 - (Date.now() % 1000)));
    this.crossedSecond = true;
  }
}

function refuseWipe({ pipeline }: Load, stage: Stage, { target }: WindowFinding): void {
  if (stage.rows > 0 || !target || pipeline.target.onEmpty !== 'fail') return;
  throw new BackfillError(
    'empty_window',
    `the source is empty but the table holds ${count(target.removed, 'row')}; only target.onEmpty: 'clear' lets a run remove them`,
  );
}

import { readLoadTime } from '../../ledger/loads';
import { prepareJob, workOf, type Job, type Load } from '../../load/job';
import { fingerprintOf } from '../../pipeline/fingerprint';
import type { Pipeline } from '../../pipeline/schema';
import type { Connection } from '../../postgres/connection';
import { identifier } from '../../postgres/sql';
import type { Source, SourceColumn } from '../../sources/source';
import type { Window } from '../../windows/window';

const STAND_IN = 'pg_temp.backfill_target';

/** What all the windows of one verification share. */
export interface Rehearsal {
  pipeline: Pipeline;
  source: Source;
  /** The job or, where the table is missing, the columns from which a run would create it. */
  target: Job | SourceColumn[];
  hasLedger: boolean;
  asOf: number;
}

/**
 * The load that a run would make of a window, in a run 0 that the ledger never hears of. Its clock
 * is that of the run which loaded the window, or every `now()` outside a time window would be a
 * mismatch. Call it inside a transaction.
 */
export async function rehearse(db: Connection, rehearsal: Rehearsal, window: Window): Promise<Load> {
  const { pipeline, source, target, hasLedger } = rehearsal;
  const job = { ...(Array.isArray(target) ? await standIn(db, pipeline, target) : target), source };
  const { table, grid } = job;
  const loadedAt = hasLedger ? await readLoadTime(db, table.root, pipeline.name, window.label) : undefined;
  const asOf = loadedAt ?? rehearsal.asOf;
  return {
    ...workOf(db, job, window, asOf),
    window: { ...window, partial: false, blockedBy: null },
    step: {
      ...{ run: 0, step: 0, runId: '', loadId: '', total: 1, catchUp: false, warnings: [], undoForMs: 0 },
      ...{ target: table.oid, root: table.root, tableName: table.name, grid, asOf },
      pipeline: pipeline.name,
      fingerprint: fingerprintOf(pipeline),
    },
    ordinal: 0,
    tag: '',
    lastChance: false,
  };
}

/** A job on an empty table that ends with the transaction. */
export async function standIn(
  db: Connection,
  pipeline: Pipeline,
  columns: readonly SourceColumn[],
): Promise<Job> {
  const definitions = columns.map(({ name, type }) => `${identifier(name)} ${type}`);
  await db.execute(`create temp table ${STAND_IN} (${definitions.join(', ')}) on commit drop`);
  return prepareJob(db, {
    ...pipeline,
    target: { ...pipeline.target, table: STAND_IN, loadIdColumn: undefined },
  });
}

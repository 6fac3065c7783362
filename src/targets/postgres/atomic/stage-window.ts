import { findStage, recordStage } from '../../../ledger/stages';
import { stageName } from '../../../ledger/undo-data';
import { privateCopy } from '../../../postgres/privileges';
import { peek } from '../../../postgres/transaction';
import type { Stage } from '../../../stage/stage';
import { claimAndStage, type Progress } from '../load-window';
import { modeOf } from '../modes';
import { buildPartition } from '../partitions/build';
import type { Load } from '../publish';
import { digestElsewhere, digestWindow } from './basis';
import type { StageFacts } from './kept-stage';

/** An attempt at a window of an atomic run. In place of the publish, the stage is committed as a table of the run. */
export async function stageAndKeep(load: Load): Promise<Progress> {
  const { db, job, slot } = load;
  const staged = ({ rows }: Pick<Stage, 'rows'>): Progress => ({
    next: 'done',
    receipt: { outcome: 'staged', rows },
  });
  const earlier = await findStage<StageFacts>(db, slot);
  if (earlier) return staged(earlier);

  const { review } = slot.step.atomic!;
  // Before the source is read, since that may read these very rows.
  const window = review || 'map' in job.pipeline.source ? await peek(db, () => digestWindow(load)) : null;
  const claimed = await claimAndStage(load);
  if ('next' in claimed) return claimed;
  const { token, stage } = claimed;
  // What the cutover is sure to refuse should not wait for a review.
  const refusal =
    stage.rows === 0 && (await peek(db, async () => modeOf(job).preview(load, stage, true))).refusal;
  if (refusal) throw refusal;
  // `map` cannot run again in the cutover, as a query can, so there the rows that it read must not have changed.
  const isTied = window !== null && (review || stage.readTargetAt !== null);
  const { mapped: _, ...plain } = stage;
  const facts: StageFacts = {
    ...plain,
    columns: stage.columns.map(({ name, type }) => ({ name, type })),
    basis: isTied ? { window, elsewhere: await peek(db, () => digestElsewhere(load, stage)) } : null,
    readTargetAt: isTied ? null : stage.readTargetAt,
    ...(await keepRows(load, stage, token)),
  };
  await recordStage(db, slot, token, facts);
  return staged(stage);
}

async function keepRows(
  load: Load,
  stage: Stage,
  token: string,
): Promise<Pick<StageFacts, 'sql' | 'rejects' | 'reason' | 'built'>> {
  const { db, job, slot } = load;
  const choice = await modeOf(job).strategy?.(load, stage);
  if (choice?.swap && slot.step.atomic!.swaps) {
    const { sql, rejects, reason, site, relation, blueprint, present, xid, digest, carriedFrom } =
      await buildPartition(load, stage, choice.swap, token);
    const holder = site.holder?.oid ?? null;
    return {
      sql,
      rejects,
      reason,
      built: { relation, blueprint, present, xid, digest, carriedFrom, holder },
    };
  }
  const name = stageName(slot.step.run, token);
  // Logged, so that they outlast a crash of the server.
  return {
    sql: (await privateCopy(db, stage.sql, name)).sql,
    rejects: stage.rejects?.rows ? await privateCopy(db, stage.rejects.sql, `${name}_bad`) : undefined,
    reason: choice?.swap
      ? 'readers would wait too long, or see swapped windows beside rewritten ones'
      : choice?.reason,
  };
}

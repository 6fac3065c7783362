import { namedKey, type Load } from '../../load/job';
import { candidates, sharesKeys, tableTellsWindow, updatable } from '../../load/modes/merge';
import { precedence } from '../../load/modes/precedence';
import type { Stage } from '../../load/stage';
import { sameKey } from '../../postgres/keys';
import { differs, field, textArray } from '../../postgres/rows';
import { contrastOf, rewritePairs } from './contrast';
import type { TargetContrast } from './report';

/** What the pipeline's mode would do to the table with this stage; null if the table is as it should be. */
export async function contrastWithTarget(
  load: Load,
  stage: Stage,
  hasLedger: boolean,
): Promise<TargetContrast | null> {
  const { db, pipeline } = load;
  const { mode, onEmpty } = pipeline.target;
  const key = namedKey(load);
  if (mode !== 'overwrite' && key.length > 0) return contrastByKey(load, stage, hasLedger);
  if (stage.rows === 0 && onEmpty === 'keep') return null;
  const pairs =
    mode === 'overwrite'
      ? rewritePairs({ ...load, stage }, key)
      : `select * from (${rewritePairs({ ...load, stage }, null)}) pairs where before is null`;
  const contrast = await contrastOf(db, pairs, stage.columns);
  return contrast && { ...contrast, kept: 0 };
}

async function contrastByKey(load: Load, stage: Stage, hasLedger: boolean): Promise<TargetContrast | null> {
  const { db, table, latestBy } = load;
  const { mode } = load.pipeline.target;
  const key = namedKey(load);
  const values = updatable(load, stage);
  const matches = `${candidates(load)} and ${sameKey('s', 't', key)}`;
  const differing = `from ${stage.sql} s join ${table.sql} t on ${matches} where ${differs('s', 't', values)}`;
  // Without a ledger no window is loaded, so none is on record as a row's later supplier.
  const unopposed = !hasLedger && !latestBy && !tableTellsWindow(load, stage);
  const wins = mode === 'append' ? 'false' : unopposed ? 'true' : precedence(load, stage);
  // A row that no other window can have supplied, and that is no newer, has no reason to differ.
  const isOurs = !sharesKeys(load) ? 'true' : tableTellsWindow(load, stage) ? load.scope('t') : 'false';
  const noNewer = latestBy ? `${field('s', latestBy)} is not distinct from ${field('t', latestBy)}` : 'true';
  const isKept = `(${wins}) is not true and ${mode === 'append' && !latestBy ? 'true' : `${isOurs} and ${noNewer}`}`;
  const pairs = [
    `select ${textArray('t', stage.columns)} as before, ${textArray('s', stage.columns)} as after ${differing} and ((${wins}) or ${isKept})`,
    ...(mode === 'update'
      ? []
      : [
          `select null, ${textArray('s', stage.columns)} from ${stage.sql} s where not exists (select from ${table.sql} t where ${matches})`,
        ]),
  ];
  await db.execute(`analyze ${stage.sql}`);
  const contrast = await contrastOf(db, pairs.join(' union all '), stage.columns);
  if (!contrast) return null;
  const { kept } = await db.row<{ kept: number }>(
    `select count(*)::float8 as kept ${differing} and ${isKept}`,
  );
  return { ...contrast, changed: contrast.changed - kept, kept };
}

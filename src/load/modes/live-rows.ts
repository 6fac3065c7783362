import { keyAmong, sameKey } from '../../postgres/keys';
import { differs } from '../../postgres/rows';
import { checkStage } from '../checks';
import { namedKey, type Load } from '../job';
import { stageRows, type Stage } from '../stage';
import { candidates } from './merge';

/**
 * A source that reads its own target may have read a row that the application has changed since.
 * Writing the staged value would then lose that change, or leave a column that no longer fits it.
 * So the matched rows are locked, and if any is younger than the stage, it is computed again.
 */
export async function restageLiveRows(load: Load, stage: Stage): Promise<void> {
  const { db, table } = load;
  if (!stage.readTargetAt) return;
  const key = namedKey(load);
  const isYoung = `age(t.xmin) <= age('${stage.readTargetAt}'::xid)`;
  const { needed } = await db.row<{ needed: boolean }>(
    `select exists (select from ${stage.sql} s join ${table.sql} t on ${candidates(load)} and ${sameKey('s', 't', key)}
       where ${isYoung} or ${differs('s', 't', stage.columns)}) as needed`,
  );
  if (!needed) return;
  const { young } = await db.row<{ young: boolean | null }>(
    `select bool_or(young) as young from (
       select ${isYoung} as young from ${table.sql} t
       where ${candidates(load)} and ${keyAmong(key, stage.sql)('t')}
       for no key update of t) locked`,
  );
  if (!young) return;
  const fresh = await stageRows(load, stage.precedent, 'pg_temp.backfill_restage');
  await checkStage(load, fresh);
  // Rows that came in between are not locked, and are as young as any that come after the run.
  fresh.rows -= await db.execute(
    `delete from ${fresh.sql} t where not exists (select from ${stage.sql} s where ${sameKey('s', 't', key)})`,
  );
  Object.assign(stage, fresh);
}

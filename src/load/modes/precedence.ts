import type { Change } from '../../ledger/receipts';
import { Suppliers } from '../../ledger/suppliers';
import { hasLogic } from '../../pipeline/fingerprint';
import { boundLiteral } from '../../postgres/bounds';
import { keyAmong, versionText } from '../../postgres/keys';
import { field } from '../../postgres/rows';
import { literal } from '../../postgres/sql';
import type { Column } from '../../postgres/table';
import { namedKey, type Load } from '../job';
import type { Stage } from '../stage';
import { restageLiveRows } from './live-rows';
import { mergeRows, sharesKeys, tableTellsWindow } from './merge';

/**
 * Merges so that the table ends alike in whatever order windows arrive: the row with the highest
 * `latestBy` wins, or else that of the later window.
 */
export async function mergeByPrecedence(load: Load, stage: Stage, inserts: boolean): Promise<Change> {
  const { db, table } = load;
  await restageLiveRows(load, stage);
  const rule = { inserts, wins: precedence(load, stage), latestBy: load.latestBy };
  if (!needsSuppliers(load, stage)) return mergeRows(load, stage, rule);

  const key = namedKey(load);
  const suppliers = new Suppliers(load, key);
  const stored = `${table.sql} t where ${keyAmong(key, stage.sql)('t')}`;
  await db.execute(suppliers.forget(`${stage.sql} t where not ${keyAmong(key, table.sql)('t')}`));
  const change = await mergeRows(load, stage, rule);
  await db.execute(suppliers.record(stored));
  return change;
}

/** When staged row `s` replaces a differing row `t` with its key. */
export function precedence(load: Load, stage: Stage): string {
  if (load.latestBy) return isLatest(load, stage, load.latestBy);
  if (needsSuppliers(load, stage)) return `not ${new Suppliers(load, namedKey(load)).hasLater()}`;
  return sharesKeys(load) ? `(${isFromLaterWindow(load)}) is not true` : 'true';
}

function needsSuppliers(load: Load, stage: Stage): boolean {
  return !load.latestBy && !tableTellsWindow(load, stage);
}

function isLatest(load: Load, { columns, precedent }: Stage, latestBy: Column): string {
  const [ours, theirs] = [field('s', latestBy), field('t', latestBy)];
  // New logic gives the same version of a row another content. That is a correction, not a tie.
  const newLogic = precedent?.label === load.window.label && !hasLogic(load.pipeline, precedent.fingerprint);
  return `case when ${ours} is not distinct from ${theirs}
    then ${versionText('s', columns, namedKey(load))} > ${versionText('t', columns, namedKey(load))} ${newLogic ? `or ${load.scope('t')}` : ''}
    else ${theirs} is null or ${ours} > ${theirs} end`;
}

/** Windows are ordered by range, then by key. */
function isFromLaterWindow({ grid, window: { span, key } }: Load): string {
  const laterKey = grid.keyColumn
    ? `${field('t', { name: grid.keyColumn })}::text > ${literal(key)} collate "C"`
    : 'false';
  if (!span || !grid.axis || !grid.column) return laterKey;
  const value = field('t', { name: grid.column });
  return `${value} >= ${boundLiteral(grid.axis, span.hi)} or ${value} >= ${boundLiteral(grid.axis, span.lo)} and ${laterKey}`;
}

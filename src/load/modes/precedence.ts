import type { Change } from '../../ledger/receipts';
import { Suppliers } from '../../ledger/suppliers';
import { boundLiteral } from '../../postgres/bounds';
import { field, rowText, sameKey } from '../../postgres/rows';
import { literal } from '../../postgres/sql';
import type { Column } from '../../postgres/table';
import { namedKey, type Load } from '../job';
import { placesRows, type Stage } from '../stage';
import { restageLiveRows } from './live-rows';
import { mergeRows, sharesKeys } from './merge';

/**
 * Merges so that the table ends alike in whatever order windows arrive: the row with the highest
 * `latestBy` wins, or else that of the later window.
 */
export async function mergeByPrecedence(load: Load, stage: Stage, inserts: boolean): Promise<Change> {
  const { db, table, grid, window, latestBy } = load;
  await restageLiveRows(load, stage);
  if (latestBy) return mergeRows(load, stage, { inserts, wins: isLatest(load, stage, latestBy) });
  const tableTellsWindow =
    placesRows(load, stage) && (!window.span || grid.column) && (window.key === null || grid.keyColumn);
  if (tableTellsWindow)
    return mergeRows(load, stage, {
      inserts,
      wins: sharesKeys(load) ? `(${isFromLaterWindow(load)}) is not true` : 'true',
    });

  const key = namedKey(load);
  const suppliers = new Suppliers(load, key);
  const inTable = `exists (select from ${table.sql} t where ${sameKey('s', 't', key)})`;
  await db.execute(suppliers.forget(`${stage.sql} s where not ${inTable}`));
  const change = await mergeRows(load, stage, { inserts, wins: `not ${suppliers.hasLater('s')}` });
  await db.execute(suppliers.record(`${stage.sql} s where ${inTable}`));
  return change;
}

function isLatest(load: Load, { columns, precedent }: Stage, latestBy: Column): string {
  const [ours, theirs] = [field('s', latestBy), field('t', latestBy)];
  // New logic gives the same version of a row another content. That is a correction, not a tie.
  const newLogic = precedent?.label === load.window.label && precedent.fingerprint !== load.step.fingerprint;
  return `case when ${ours} is not distinct from ${theirs}
    then ${rowText('s', columns)} > ${rowText('t', columns)} ${newLogic ? `or ${load.scope('t')}` : ''}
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

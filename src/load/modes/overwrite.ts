import { BackfillError } from '../../errors';
import { NO_CHANGE, type Change } from '../../ledger/receipts';
import { storedColumns } from '../../postgres/table';
import { count } from '../../text';
import { compare } from '../diff';
import { namedKey, undoLogOf, type Load } from '../job';
import { rewriteRows, type Rewrite } from '../rewrite';
import type { StagedRows } from '../stage';
import { stampOf } from '../write/statements';
import { refuseKeysOfOtherWindows } from './clash';

/** The window becomes exactly the stage, by a rewrite of the rows that differ. */
export async function overwrite(load: Load, stage: StagedRows): Promise<Change> {
  const rewrite = rewriteOf(load, stage);
  const comparison = await compare(rewrite);
  const { onEmpty } = load.pipeline.target;
  if (stage.rows === 0 && comparison.present > 0 && onEmpty !== 'clear') {
    if (onEmpty === 'keep')
      return {
        ...NO_CHANGE,
        kept: true,
        warnings: ['the source is empty, so the rows in the table were kept'],
      };
    throw new BackfillError(
      'empty_window',
      `the source is empty but the table holds ${count(comparison.present, 'row')}; set target.onEmpty to 'clear' to remove them, or to 'keep'`,
    );
  }
  if (load.lastChance) await refuseKeysOfOtherWindows(load, stage);
  return rewriteRows(rewrite, comparison);
}

export function rewriteOf(load: Load, stage: StagedRows): Rewrite {
  const { db, table, reactions, scope } = load;
  const undo = undoLogOf(load, storedColumns(table));
  return { db, table, reactions, scope, stage, key: namedKey(load), stamp: stampOf(load), undo };
}

import type { Change } from '../../ledger/receipts';
import { sameKey } from '../../postgres/keys';
import { differs } from '../../postgres/rows';
import { findOffenders } from '../checks/offenders';
import { namedKey, type Load } from '../job';
import { rewriteRows } from '../rewrite';
import type { Stage } from '../stage';
import { refuseKeyElsewhere } from './clash';
import { candidates, mergeRows, sharesKeys } from './merge';
import { rewriteOf } from './overwrite';

/** Inserts the rows that the table lacks, by an anti-join: a high-water mark loses rows when windows commit out of order. */
export async function append(load: Load, stage: Stage): Promise<Change> {
  const key = namedKey(load);
  if (key.length === 0) return rewriteRows({ ...rewriteOf(load, stage), addOnly: true });
  // Keeping whichever window came first would settle a conflict by arrival.
  if (sharesKeys(load) && !load.latestBy) await refuseKeyElsewhere(load, stage, key);
  const differing = `exists (select from ${load.table.sql} t where ${candidates(load)} and ${sameKey('s', 't', key)} and ${differs('s', 't', stage.columns)})`;
  const passedOver = await findOffenders(load.db, stage, differing);
  const change = await mergeRows(load, stage, { inserts: true, wins: 'false', latestBy: null });
  return {
    ...change,
    warnings: [
      ...(change.warnings ?? []),
      ...(passedOver
        ? ["some source rows differ from the table's row with their key, which append leaves as it is"]
        : []),
    ],
  };
}

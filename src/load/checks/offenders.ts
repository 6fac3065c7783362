import type { Connection } from '../../postgres/connection';
import { columnList, sampleRows } from '../../postgres/rows';
import type { StagedRows } from '../stage';

export interface Offenders {
  amount: number;
  /** A few of them, for the terminal. */
  detail: string;
}

/** The staged rows, called `s`, for which `condition` holds; undefined if there are none. */
export async function findOffenders(
  db: Connection,
  stage: StagedRows,
  condition: string,
): Promise<Offenders | undefined> {
  const from = `from ${stage.sql} s where ${condition}`;
  const { amount } = await db.row<{ amount: number }>(`select count(*)::float8 as amount ${from}`);
  return amount === 0
    ? undefined
    : { amount, detail: await sampleRows(db, `select ${columnList(stage.columns, 's')} ${from}`) };
}

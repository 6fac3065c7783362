import { digestOfRows, keyAmong } from '../../../postgres/rows';
import { storedColumns } from '../../../postgres/table';
import { namedKey, sharesKeys, type Work } from '../../../stage/job';
import type { StagedRows } from '../../../stage/stage';
import { onlySelectsInput } from '../../../windows/window';

/** Digests of the rows that a kept stage was made for: its window's, and those elsewhere that have one of its keys. */
export interface Basis {
  window: string;
  elsewhere: string;
}

/** `for no key update` holds the rows still until the transaction ends. */
type Locking = '' | 'for no key update of t';

export function digestWindow(work: Work, locking: Locking = ''): Promise<string> {
  return digest(work, ownRows(work), locking);
}

export function digestElsewhere(work: Work, stage: StagedRows, locking: Locking = ''): Promise<string> {
  const key = namedKey(work.job);
  const reaches = sharesKeys(work.job) && key.length > 0;
  return digest(
    work,
    reaches ? `(${ownRows(work)}) is not true and ${keyAmong(key, stage.sql)('t')}` : 'false',
    locking,
  );
}

/** A window without a column has no rows but those of its keys. */
function ownRows({ job, window, scope }: Work): string {
  return onlySelectsInput(job.grid, window) && namedKey(job).length > 0 ? 'false' : scope('t');
}

async function digest({ db, job: { table } }: Work, condition: string, locking: Locking): Promise<string> {
  const rows = `(select * from ${table.sql} t where ${condition} ${locking}) t`;
  return (await db.row<{ digest: string }>(digestOfRows(rows, storedColumns(table)))).digest;
}

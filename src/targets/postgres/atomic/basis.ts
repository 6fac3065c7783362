import { BackfillError } from '../../../errors';
import { contended } from '../../../ledger/fence';
import { digestOfRows, keyAmong, rowsInDigest } from '../../../postgres/rows';
import { storedColumns } from '../../../postgres/table';
import { namedKey, sharesKeys, type Work } from '../../../stage/job';
import type { StagedRows } from '../../../stage/stage';
import { onlySelectsInput } from '../../../windows/window';
import type { Load } from '../publish';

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

/** Holds the rows of a stage's basis still, as far as `lock` allows, and throws if they are no longer what they were. */
export async function requireBasis(
  load: Load,
  stage: StagedRows,
  basis: Basis,
  lock: boolean,
): Promise<void> {
  const locking = lock ? 'for no key update of t' : '';
  if ((await digestWindow(load, locking)) !== basis.window) throw basisChanged(load, 'rows of the window');
  if ((await digestElsewhere(load, stage, locking)) !== basis.elsewhere)
    throw basisChanged(load, 'rows that have its keys');
}

/** No lock keeps new rows out, so this goes just before the write. Where windows share keys, the run's own may have come. */
export async function requireNoNewRows(load: Load, basis: Basis): Promise<void> {
  if (
    !sharesKeys(load.job) &&
    (await load.db.count(`${load.job.table.sql} t where ${ownRows(load)}`)) !== rowsInDigest(basis.window)
  )
    throw basisChanged(load, 'rows of the window');
}

export function reviewOutdated(what: string): BackfillError {
  return new BackfillError(
    'review_outdated',
    `${what} since it was staged for review, so nothing was published; start a new review`,
  );
}

function basisChanged({ job, slot }: Load, what: string): BackfillError {
  return slot.step.atomic!.review
    ? reviewOutdated(`${what} in ${job.table.name} have changed`)
    : contended(`rows of ${job.table.name} kept changing between source.map and the cutover`);
}

import { outwaitReceipts } from '../../../ledger/last-load';
import { NO_CHANGE, type Change, type Receipt } from '../../../ledger/receipts';
import { mayAlterWrites } from '../../../postgres/reactions';
import { addDigests, columnList, digestRows, everyRow } from '../../../postgres/rows';
import { normalise } from '../../../stage/normalise';
import { rewriteOf } from '../modes/overwrite';
import { chooseStrategy } from '../partitions/strategy';
import { publishStage, type Load, type TableJob } from '../publish';
import { rewriteRows } from '../write/apply';
import { keptChanging } from '../write/changes';
import type { CheapQuery } from './cheap-query';
import { sift, type Sifted } from './sift';
import { standIn } from './stand-in';

/** The lock that keeps rows in their places would be in the way of swaps, and a trigger's work is judged against a whole stage. */
export function takesFewChanges({ table, reactions }: TableJob): boolean {
  return !table.partitioned && table.oid === table.root && !mayAlterWrites(reactions);
}

/** Stages only the query's rows that the table lacks, and puts them in the place of those that the query lacks. */
export async function publishFewChanges(
  load: Load,
  token: string,
  query: CheapQuery,
): Promise<Receipt | undefined> {
  const { db, job, scope } = load;
  if (query.drawsRandom) return undefined;
  await outwaitReceipts(db, job.table.root);
  const sifted = await sift(load, query);
  if (!sifted) return undefined;
  const { paired, lacking, surplus } = sifted;
  await normalise(load, lacking);
  const rows = paired.rows + lacking.rows;
  const whole = `(select ${columnList(query.columns, 't')} from ${job.table.sql} t where ${scope('t')} and not ${surplus.scope('t')}
    union all select ${columnList(query.columns)} from ${lacking.sql})`;
  const stage = rows > 0 && (await standIn(load, query, whole, rows));
  if (!stage) return undefined;
  Object.assign(stage, { repeats: lacking.repeats, dropped: lacking.dropped });
  const { reason } = await chooseStrategy(load, stage);
  return publishStage(load, token, stage, async () => ({
    ...(await write(load, sifted)),
    strategy: 'rewrite',
    reason,
  }));
}

async function write(load: Load, { paired, lacking, surplus }: Sifted): Promise<Change> {
  const { db, job, scope } = load;
  if (lacking.rows + surplus.rows === 0) return NO_CHANGE;
  const digest =
    paired.digest && addDigests(paired.digest, await digestRows(db, lacking.sql, everyRow, lacking.columns));
  const change = await rewriteRows(
    {
      ...rewriteOf(load, lacking),
      scope: (alias) => `${scope(alias)} and ${surplus.scope(alias)}`,
      among: scope,
      digest,
    },
    { present: surplus.rows, same: false },
  );
  // Another writer has given a surplus row a new version, which would stay beside its replacement.
  if (change.removed + change.changed !== surplus.rows) throw keptChanging(job.table);
  return change;
}

import { BackfillError } from '../../../errors';
import { readAntecedents } from '../../../ledger/antecedents';
import { claimWindow, passFenceTogether } from '../../../ledger/fence';
import {
  writeReceipts,
  type Change,
  type PlannedSlot,
  type Published,
  type Receipt,
} from '../../../ledger/receipts';
import type { Connection } from '../../../postgres/connection';
import { LIMIT_IDLE_TIME } from '../../../postgres/sql';
import { transaction } from '../../../postgres/transaction';
import { checkRowCount } from '../../../stage/checks';
import { workOf } from '../../../stage/job';
import type { Stage } from '../../../stage/stage';
import { judgeEmpty, publicationOf } from '../../publication';
import type { GroupAttempt, GroupLoader } from '../../target';
import { chooseStrategy } from '../partitions/strategy';
import type { TableJob } from '../publish';
import { advanceCounters } from '../write/counters';
import { hasRead, mayGroup, readFitness, type Fitness } from './fitness';
import { Group, partOf, type Member } from './group';
import { checkGroup, stageGroup, stageOf } from './stage-group';
import { GroupRewrite } from './write-group';

/** A group holds the rows of many windows, so it gives way, and before a deadlock could cost another writer its transaction. */
const LIMIT_LOCK_WAITS = `set local lock_timeout = '500ms'`;

/** Nothing where the job's windows cannot be grouped. */
export function groupLoaderOf(job: TableJob): GroupLoader | undefined {
  if (!mayGroup(job)) return undefined;
  let fitness: Fitness | undefined;
  return (db, slots, attempt) =>
    transaction(db, { timeZone: job.grid.timeZone, tag: attempt.tag }, async () => {
      await db.batch([LIMIT_IDLE_TIME, LIMIT_LOCK_WAITS]);
      fitness ??= await readFitness(db, job);
      return fitness.fit ? loadGroup(db, job, slots, attempt, fitness) : new Map();
    });
}

/** Claims, stages, checks and publishes as for one window. At each step, the windows that are unusual drop out. */
async function loadGroup(
  db: Connection,
  job: TableJob,
  slots: readonly PlannedSlot[],
  attempt: GroupAttempt,
  { ordered }: Fitness,
): Promise<Map<number, Receipt>> {
  const { token } = await claimWindow(db, slots[0]!, attempt.upstreamRoots);
  const members = (await readAntecedents(db, slots)).map((known, index): Member => {
    const slot = slots[index]!;
    return { ...slot, ...known, work: workOf(db, job, slot.window, slot.step.asOf), rows: 0 };
  });
  const receipts = new Map(members.flatMap(({ ordinal, receipt }) => (receipt ? [[ordinal, receipt]] : [])));
  const group = new Group(
    db,
    job,
    attempt,
    members.filter(({ receipt }) => !receipt),
  );
  await group.keep(
    ({ window, precedent }) =>
      !window.blockedBy && !(precedent?.label === window.label && precedent.rows > attempt.maxRows),
  );
  if (group.isEmpty) return receipts;

  const stage = await stageGroup(group);
  await checkGroup(group, stage);
  // A window that reads the table must find in it what the windows before it wrote.
  if (group.isEmpty || (await hasRead(db, job))) return receipts;
  const warnings = await advanceCounters(db, job.reactions, {
    ...stage,
    sql: partOf(stage.sql, group.members),
  });
  if (warnings.length > 0) return receipts;

  const published = await publishGroup(group, token, stage, ordered);
  const written = published.length > 0 ? await writeReceipts(db, token, published) : [];
  written.forEach((receipt, index) => receipts.set(published[index]!.slot.ordinal, receipt));
  return receipts;
}

async function publishGroup(
  group: Group,
  token: string,
  stage: Stage,
  ordered: boolean,
): Promise<Published[]> {
  const reasons = new Map<Member, string>();
  await group.keep(async (member) => {
    const { swap, reason } = await chooseStrategy(member.work, stageOf(stage, member));
    reasons.set(member, reason);
    return !swap;
  });
  const clear = group.isEmpty ? [] : await passFenceTogether(group.db, group.members, token);
  await group.keep((member) => clear.includes(member));
  if (group.isEmpty) return [];

  const rewrite = new GroupRewrite(group, stage);
  await rewrite.compare();
  await group.keep((member) => mayReplace(member, stageOf(stage, member), rewrite.present(member)));
  const changes = await rewrite.apply(ordered);
  const published: Published[] = [];
  for (const [index, member] of group.members.entries()) {
    const change: Change = { ...changes[index]!, strategy: 'rewrite', reason: reasons.get(member) };
    const own = { ...stageOf(stage, member), precedent: precedentOf(member, published) };
    published.push({ slot: member, publication: publicationOf(group.job, member, own, change) });
  }
  return published;
}

/** Whether the checks that go by the number of rows pass. */
async function mayReplace({ work }: Member, stage: Stage, present: number): Promise<boolean> {
  const job = { ...work.job, countRows: () => Promise.resolve(present) };
  try {
    await checkRowCount({ ...work, job }, stage);
  } catch (error) {
    if (error instanceof BackfillError) return false;
    throw error;
  }
  return judgeEmpty(job, stage, present) === undefined;
}

/** The one that the window would have found, had those before it in the group committed by then. */
function precedentOf({ window, step, precedent }: Member, before: readonly Published[]): Stage['precedent'] {
  const lo = window.span?.lo ?? 0n;
  const nearest = before.findLast(
    ({ slot: { window: other } }) => other.key === window.key && other.span!.lo < lo,
  );
  if (!nearest || (precedent && BigInt(precedent.lo) > nearest.slot.window.span!.lo))
    return precedent ?? undefined;
  const { state, rows } = nearest.publication;
  return { ...state!, rows, label: nearest.slot.window.label, fingerprint: step.fingerprint! };
}

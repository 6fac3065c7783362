import type { Project } from '../config/schema';
import type { Connection } from '../postgres/connection';
import { advisoryLock } from '../postgres/sql';
import { transaction } from '../postgres/transaction';
import { readSteps } from './steps';
import { summarise } from './summary';

/** A pass takes steps until they have this many windows, so that closing a run never waits for years of them. */
const PASS = { windows: 100_000, steps: 500 };

/**
 * The steps whose receipts may go. These stay whole:
 * - all on a table from the start of a run that is open or can be undone, since an undo asks who wrote after it;
 * - an undo and what it undid, which know each other only by their receipts;
 * - one of which `onChange` has yet to hear.
 */
const DUE = `
  select run, step, total from _backfill.steps s join _backfill.runs r using (run)
  left join (select root, min(started_at) as since from _backfill.steps join _backfill.runs using (run) where not pruned group by 1) live using (root)
  where summary is null and pruned and status <> 'running' and closed_at < least(since, now() - $2 * interval '1 ms')
    and (pipeline = any ($1) or pipeline is null and root in (select root from _backfill.steps where pipeline = any ($1)))
    and kind <> 'undo' and not exists (select from _backfill.runs u where u.kind = 'undo' and u.input->>'loadId' = r.load_id)
    and (input->'listeners') is null
    and (notified is null or notified >= (select count(*) from _backfill.receipts w where (w.run, w.step) = (s.run, s.step) and outcome = 'written'))
  order by run, step limit ${PASS.steps}`;

/**
 * Among the old receipts for the windows of these steps, deletes all but:
 * - the last one that was published, which is all that the fence asks for;
 * - the last write, and the last that moved rows from each stretch, by which readers are stale;
 * - that of a window's present load or failure;
 * - each step's first write, so that an undo finds it expired rather than empty.
 */
const THIN = `
  with old as (
    select r.run, r.step, ordinal, r.root, pipeline, label, token, published, outcome = 'written' or undo is not null as wrote,
      max(published) over (partition by r.root, pipeline, grid->>'id', label, lo, hi, outcome = 'written', moved_lo, moved_hi) as last
    from _backfill.receipts r join _backfill.steps s using (run, step)
    where summary is not null and (r.root::oid, label) in (
      select root::oid, label from _backfill.receipts join unnest($1::int[], $2::int[]) due(run, step) using (run, step))),
  firsts as (select run, step, min(ordinal) filter (where wrote) as ordinal from old group by 1, 2),
  spare as (select run, step, ordinal from old o where (published = last) is not true and not exists (
      select from _backfill.windows w where (w.label, w.root, w.pipeline) = (o.label, o.root, o.pipeline)
        and (w.token = o.token or w.failure is not null and w.run = o.run))
    except select * from firsts)
  delete from _backfill.receipts r using spare where (r.run, r.step, r.ordinal) = (spare.run, spare.step, spare.ordinal)`;

/**
 * Applies `keepReceiptsFor` to some of the runs that are due, or with `all` to every one, and returns how many receipts
 * went. Call it outside a transaction, after `prune`.
 */
export async function dropOldReceipts(
  db: Connection,
  project: Project | undefined,
  all = false,
): Promise<number> {
  let dropped = 0;
  while (project?.keepReceiptsFor !== undefined) {
    const pass = await transaction(db, {}, () => onePass(db, project));
    dropped += pass ?? 0;
    if (!all || pass === null) break;
  }
  return dropped;
}

/** Null if no step is due. */
async function onePass(db: Connection, { pipelines, keepReceiptsFor }: Project): Promise<number | null> {
  await db.execute(`select ${advisoryLock('retention', 'exclusive')}`);
  const candidates = await db.rows<{ run: number; step: number; total: number }>(DUE, [
    pipelines.map(({ name }) => name),
    keepReceiptsFor,
  ]);
  let windows = 0;
  const due = candidates.filter(({ total }) => (windows += total) - total < PASS.windows);
  if (due.length === 0) return null;
  for (const { run, step } of due) {
    const summary = await summarise(
      db,
      (await readSteps(db, run)).find((each) => each.step === step)!,
    );
    await db.execute('update _backfill.steps set summary = $3 where run = $1 and step = $2', [
      run,
      step,
      summary,
    ]);
  }
  return db.execute(THIN, [due.map(({ run }) => run), due.map(({ step }) => step)]);
}

import type { Connection } from '../postgres/connection';

// Each transaction of a run carries a tag in application_name. A remembered pid would not do:
// behind a pooler it may by now belong to a bystander.

export function runTag(run: number): string {
  return `backfill ${run}/`;
}

export function stepTag(run: number, step: number): string {
  return `${runTag(run)}${step}/`;
}

/** `task` is a window's ordinal, or `plan`. Attempt 0 is a batch. */
export function attemptTag(run: number, step: number, task: number | 'plan', attempt: number): string {
  return `${stepTag(run, step)}${task}/${String(attempt).padStart(7, '0')};`;
}

const EXIT_WAIT_MS = 1000;

/** Ends the transactions whose tag starts with `prefix`. */
export async function endTagged(db: Connection, prefix: string): Promise<void> {
  const tagged = 'starts_with(application_name, $1)';
  // One that is in its COMMIT finishes it first, and its stage or plan would appear after the clean-up.
  if ((await terminate(db, tagged, [prefix])) > 0) await terminate(db, tagged, [prefix], EXIT_WAIT_MS);
}

/** Ends earlier attempts at the same task. A frozen worker would keep their locks for ever. */
export async function endEarlierAttempts(db: Connection, tag: string): Promise<void> {
  const task = tag.slice(0, tag.lastIndexOf('/') + 1);
  await terminate(db, 'starts_with(application_name, $1) and application_name < $2 collate "C"', [task, tag]);
}

function terminate(db: Connection, condition: string, values: string[], waitMs = 0): Promise<number> {
  return db.execute(
    `select pg_terminate_backend(pid, ${waitMs}) from pg_stat_activity
     where datname = current_database() and pid <> pg_backend_pid() and ${condition}
       and (usename = session_user or current_setting('is_superuser') = 'on')`,
    values,
  );
}

import { setTimeout as sleep } from 'node:timers/promises';
import { BackfillError } from '../../../errors';
import type { Connection } from '../../../postgres/connection';

const POLL_MS = 50;
const STALL_MS = 300_000;
const CLUSTER = 'select system_identifier as cluster from pg_control_system()';

/**
 * A window's token vouches that its rows are no older than the claim. A standby of the target that
 * lags would break that, and let old rows replace newer ones. Call it before taking the snapshot.
 */
export async function awaitReplay(remote: Connection, target: Connection): Promise<void> {
  const { standby } = await remote.row<{ standby: boolean }>('select pg_is_in_recovery() as standby');
  if (!standby) return;
  const [ours, theirs] = await Promise.all(
    [target, remote].map((db) => db.row<{ cluster: string }>(CLUSTER)),
  );
  if (ours!.cluster !== theirs!.cluster) return;
  // Only flushed WAL is sent. With a transaction id this statement commits, which has it flushed on an idle server too.
  const { goal } = await target.aside((db) =>
    db.row<{ goal: string }>('select pg_current_wal_insert_lsn() as goal, pg_current_xact_id()'),
  );
  let last = { position: '', at: 0 };
  for (;;) {
    const { position, reached } = await remote.row<{ position: string; reached: boolean }>(
      `select pg_last_wal_replay_lsn() as position, not pg_is_in_recovery() or pg_last_wal_replay_lsn() >= $1 as reached`,
      [goal],
    );
    if (reached) return;
    if (position !== last.position) last = { position, at: performance.now() };
    if (performance.now() - last.at > STALL_MS) {
      throw new BackfillError(
        'source_error',
        `the standby ${remote.name} is behind the target and has replayed nothing for ${STALL_MS / 60_000} minutes; resume its replay, or remove source.database to read from the primary`,
        { retryable: true },
      );
    }
    await sleep(POLL_MS);
  }
}

import { BackfillError } from '../errors';
import type { Connection } from './connection';

/** How far the slowest connected standby or subscriber is behind, in milliseconds. */
export async function replicationLag(db: Connection): Promise<number> {
  // replay_lag lingers for a while after a standby has caught up, and stands still between its reports.
  const { lag, hidden } = await db.row<{ lag: number; hidden: boolean | null }>(
    `select coalesce(max(extract(epoch from coalesce(replay_lag, '0') + greatest(clock_timestamp() - reply_time, '0')) * 1000)
              filter (where replay_lsn < sent_lsn), 0)::float8 as lag,
       bool_or(state is null) as hidden
     from pg_stat_replication`,
  );
  if (!hidden) return lag;
  throw new BackfillError(
    'bad_config',
    'throttle.maxReplicationLag cannot see how far the standbys are behind; grant pg_read_all_stats to this role',
  );
}

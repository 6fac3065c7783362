import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../../postgres/connection';

const POLL_MS = 20;

/**
 * Waits until no transaction has a snapshot from before `xid` committed. After a swap, such a
 * reader would find the new partition and none of its rows. Returns false if one outlasts the wait.
 *
 * The transactions are listed once, because later ones see the rows whatever their xmin says.
 * Those tagged `ownTag` are this step's other windows, which read only their own rows.
 */
export async function outwaitSnapshots(
  db: Connection,
  xid: string,
  ownTag: string,
  patienceMs: number,
): Promise<boolean> {
  const deadline = performance.now() + patienceMs;
  let older: string[] | null = null;
  for (let pause = POLL_MS; ; pause = Math.min(pause * 1.5, 500)) {
    await db.execute('select pg_stat_clear_snapshot()');
    // Autovacuum has no user. Other roles' backend_xmin is visible to all, unlike their state.
    const rows: { transaction: string }[] = await db.rows(
      `select l.virtualxid as transaction from pg_stat_activity a
       join pg_locks l on l.pid = a.pid and l.virtualxid = l.virtualtransaction
       where a.datname = current_database() and a.usesysid is not null and a.pid <> pg_backend_pid()
         and age(a.backend_xmin) >= age($1::xid) and not starts_with(a.application_name, $2)
         and ($3::text[] is null or l.virtualxid = any ($3))`,
      [xid, ownTag, older],
    );
    older = rows.map(({ transaction }) => transaction);
    if (older.length === 0) return true;
    if (performance.now() >= deadline) return false;
    await sleep(pause);
  }
}

import { until } from '../support/database';

/** Waits until a repair or an undo is waiting for a row that the test has locked, and returns its pid. */
export function blockedBackend({ value }) {
  return until(() =>
    value(`select max(pid) from pg_stat_activity
      where datname = current_database() and application_name like 'backfill %' and wait_event = 'transactionid'`),
  );
}

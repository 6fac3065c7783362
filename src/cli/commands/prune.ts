import { hasLedger } from '../../ledger/migrate';
import { prune } from '../../ledger/prune';
import { count } from '../../text';
import { formatBytes } from '../bytes';
import { perform, type Register } from '../command';
import { withDatabaseOnly } from '../database-only';
import { EXIT } from '../exit';
import type { Session } from '../session';

export const pruneCommand: Register = (program) => {
  const command = program
    .command('prune')
    .description('drop expired undo data and orphaned stages now; every run does so too');
  perform(command, 'backfill prune', execute);
};

function execute(session: Session): Promise<number> {
  return withDatabaseOnly(session, async (db) => {
    const pruned = (await hasLedger(db)) ? await prune(db) : { tables: 0, bytes: 0 };
    session.output.result(pruned, [
      pruned.tables === 0
        ? `Nothing has expired in ${db.name}.`
        : `Dropped ${count(pruned.tables, 'table')} from the ledger in ${db.name}, and freed ${formatBytes(pruned.bytes)}.`,
    ]);
    return EXIT.ok;
  });
}

import { auditTable } from '../../recovery/audit';
import { findDependents } from '../../recovery/dependents';
import { describeAudit, repairCommands } from '../audit-report';
import { perform, type Register } from '../command';
import { withDatabaseOnly } from '../database-only';
import { EXIT } from '../exit';
import type { Session } from '../session';
import { takeSubject, type SubjectOptions } from '../subject-options';

export const audit: Register = (program) => {
  const command = program
    .command('audit')
    .description('find doubled windows in any table, and what reads it');
  perform(takeSubject(command), 'backfill audit orders --key order_id --column ordered_at', execute);
};

function execute(session: Session, options: SubjectOptions, table: string): Promise<number> {
  return withDatabaseOnly(session, async (db, project) => {
    const request = { ...options, table };
    session.output.note(`Reading ${table} in ${db.name}`);
    const found = await auditTable(db, request);
    const { subject, extraRows, normalRows, nullKeyRows, spread } = found;
    const dependents = await findDependents(db, subject.table, project);
    const commands = repairCommands(session, found, request);
    const document = {
      table: subject.table.name,
      extraRows,
      windows: found.doubled.map(({ window, rows, keys }) => ({ window: window.label, rows, keys })),
      dependents: dependents.map(({ name, kind }) => ({ name, kind })),
      loads: subject.loadColumn
        ? found.doubled.flatMap(({ window, loads }) =>
            loads.map(({ load, rows }) => ({ window: window.label, load, rows })),
          )
        : [],
      normalRows,
      nullKeyRows,
      keysInSeveralWindows: spread.keys,
      repair: commands,
    };
    session.output.result(document, describeAudit(found, dependents, commands));
    return extraRows > 0 || found.hasStrays ? EXIT.found : EXIT.ok;
  });
}

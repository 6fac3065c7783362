import { undoRun, type Undo } from '../../recovery/undo/undo';
import { count } from '../../text';
import { commandLine, perform, type Register } from '../command';
import { withDatabaseOnly } from '../database-only';
import { EXIT } from '../exit';
import { describeWarnings } from '../outcome-report';
import { describeAftermath, describeFailures } from '../recovery-report';
import type { Session } from '../session';

export const undo: Register = (program) => {
  const command = program
    .command('undo')
    .description('put back what a run, a repair or an undo replaced')
    .argument('<run>', 'a run id or a load id')
    .option('--cancel', 'if the run is still open, stop it first');
  perform(command, 'backfill undo daily_revenue-20250131T030000-5f3a9c', execute);
};

function execute(session: Session, { cancel }: { cancel?: boolean }, id: string): Promise<number> {
  const { output } = session;
  return withDatabaseOnly(session, async (db, project) => {
    const onStart = (started: string): void => output.note(`Undo ${started}, writing in ${db.name}`);
    const result = await undoRun(db, id, { cancel, onStart });
    const { runId, undone, windows, tables, failures, warnings } = result;
    output.result(
      {
        runId,
        undone: undone.runId,
        status: failures.length > 0 ? 'failed' : 'completed',
        windows,
        failures: failures.map(({ table, window, code, message }) => ({ table, window, code, message })),
        warnings,
      },
      [
        headline(result),
        ...describeWarnings(warnings),
        ...describeFailures(failures),
        ...(windows.restored > 0
          ? [`To take this undo back: ${commandLine(session, ['undo', runId!])}`]
          : []),
        ...(await describeAftermath(session, db, project, tables)),
      ],
    );
    return failures.length > 0 ? EXIT.found : EXIT.ok;
  });
}

function headline({ undone, windows: { total, restored, skipped, failed }, tables }: Undo): string {
  if (total === 0) return `${undone.runId} changed no rows, so there is nothing to undo.`;
  const parts = [
    `put back ${count(restored, 'window')}${restored > 0 ? ` of ${tables.map(({ name }) => name).join(', ')}` : ''}`,
    ...(skipped > 0 ? [`${count(skipped, 'window')} undone already`] : []),
    ...(failed > 0 ? [`${count(failed, 'window')} refused`] : []),
  ];
  return `${undone.runId}: ${parts.join('; ')}`;
}

import { validateRule, type Rule } from '../../recovery/duplicates/surplus';
import { applyRepair, planRepair, type RepairedWindow } from '../../recovery/repair';
import { sum } from '../../sum';
import { count, figure } from '../../text';
import { commandLine, perform, type Register } from '../command';
import { withDatabaseOnly } from '../database-only';
import { EXIT } from '../exit';
import { andMore, describeWarnings } from '../outcome-report';
import { describeAftermath, describeFailures } from '../recovery-report';
import type { Session } from '../session';
import { repairCommand, takeSubject, type SubjectOptions } from '../subject-options';

const WINDOWS_SHOWN = 20;

export const repair: Register = (program) => {
  const command = takeSubject(program.command('repair'))
    .description("remove duplicates from any table, and never a key's last row")
    .option('--drop-load <id>', "remove this load's rows where another load has their key")
    .option('--keep-latest <column>', "keep each key's row with the highest value of this column")
    .option('--identical', 'keep one of each set of identical rows')
    .option('--apply', 'remove the rows; without it, only report');
  perform(command, 'backfill repair orders --key order_id --column ordered_at --identical --apply', execute);
};

function execute(
  session: Session,
  { apply = false, ...options }: SubjectOptions & Rule & { apply?: boolean },
  name: string,
): Promise<number> {
  const { output } = session;
  const request = { ...options, table: name };
  validateRule(request);
  return withDatabaseOnly(session, async (db, project) => {
    output.note(`${apply ? 'Writing' : 'Reading'} ${name} in ${db.name}`);
    const plan = await planRepair(db, request);
    const { table } = plan.subject;
    const { runId, windows, failures } = apply
      ? await applyRepair(plan, (started) => output.note(`Repair ${started}`))
      : { runId: null, windows: plan.windows, failures: [] };
    const removed = sum(windows, ({ before, after }) => before - after);
    const next = apply
      ? [
          `To put the rows back, within 3 days: ${commandLine(session, ['undo', String(runId)])}`,
          ...(await describeAftermath(session, db, project, [table])),
        ]
      : ['Nothing was changed. To remove them:', `  ${repairCommand(session, request)}`];
    output.result(
      {
        runId,
        applied: apply,
        removed,
        windows: windows.map((counts) => ({ ...counts, window: counts.window.label })),
        failures: failures.map(({ window, code, message }) => ({ window, code, message })),
        warnings: plan.warnings,
      },
      [
        `${table.name}: ${apply ? 'removed' : 'would remove'} ${count(removed, 'row')} from ${count(windows.length, 'window')}`,
        ...describeWindows(windows),
        ...describeWarnings(plan.warnings),
        ...describeFailures(failures),
        ...(removed > 0 ? next : []),
      ],
    );
    return failures.length > 0 ? EXIT.found : EXIT.ok;
  });
}

function describeWindows(windows: readonly RepairedWindow[]): string[] {
  const lines = windows
    .slice(0, WINDOWS_SHOWN)
    .map(
      ({ window, before, after, keys }) =>
        `  ${window.label}  ${count(before, 'row')} before, ${figure(after)} after, ${count(keys, 'key')}`,
    );
  return [...lines, ...andMore(windows.length - lines.length, 'window')];
}

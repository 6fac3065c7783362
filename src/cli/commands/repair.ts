import type { Command } from 'commander';
import type { SubjectRequest } from '../../recovery/duplicates/subject';
import { validateRule, type Rule } from '../../recovery/duplicates/surplus';
import { applyRepair, planRepair, type RepairedWindow, type RepairRequest } from '../../recovery/repair';
import { sum } from '../../sum';
import { count, figure } from '../../text';
import { commandLine, perform, type Register } from '../command';
import { withDatabaseOnly, type Session } from '../session';
import { andMore, describeWarnings, EXIT } from '../terminal/output';
import { describeAftermath, describeFailures } from './undo';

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

/** As commander hands them over. */
export type SubjectOptions = Omit<SubjectRequest, 'table'>;

/** The argument and options that `audit` and `repair` share. */
export function takeSubject(command: Command): Command {
  return command
    .argument('<table>', 'named as in SQL')
    .requiredOption('--key <a,b>', "the columns that identify a row, or '*' for the whole row", (list) =>
      list.split(',').map((name) => name.trim()),
    )
    .requiredOption('--column <column>', 'the column that places a row in its window')
    .option(
      '--every <length>',
      "hour, day, week, month, '15 minutes', a number of ids, or all (default: day)",
    )
    .option('--time-zone <zone>', 'the zone in which days begin (default: UTC)')
    .option('--load-column <column>', 'the column that says which load wrote a row')
    .option('--from <period>', 'the first period or id, included')
    .option('--to <period>', 'the last period or id, included');
}

/** The command line that applies a repair. */
export function repairCommand(session: Session, request: RepairRequest): string {
  const flags = {
    key: request.key.join(','),
    column: request.column,
    every: request.every,
    'time-zone': request.timeZone,
    'drop-load': request.dropLoad,
    'keep-latest': request.keepLatest,
    'load-column': request.loadColumn,
    from: request.from,
    to: request.to,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, value],
  );
  return commandLine(session, [
    'repair',
    request.table,
    ...words,
    ...(request.identical ? ['--identical'] : []),
    '--apply',
  ]);
}

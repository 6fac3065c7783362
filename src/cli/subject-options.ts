import type { Command } from 'commander';
import type { SubjectRequest } from '../recovery/duplicates/subject';
import type { RepairRequest } from '../recovery/repair';
import { commandLine } from './command';
import type { Session } from './session';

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

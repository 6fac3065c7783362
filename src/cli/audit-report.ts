import { strayAdvice, type Audit } from '../recovery/audit';
import type { Dependent } from '../recovery/dependents';
import type { Advice } from '../recovery/duplicates/advice';
import type { SubjectRequest } from '../recovery/duplicates/subject';
import { count, figure, names } from '../text';
import { chartOf } from './audit-chart';
import { andMore } from './outcome-report';
import type { Session } from './session';
import { repairCommand } from './subject-options';

const WINDOWS_LISTED = 10;

/** The commands that repair what an audit found, in order. */
export function repairCommands(session: Session, audit: Audit, request: SubjectRequest): string[] {
  const command = ({ rule, windows }: Advice, every = request.every): string => {
    const ranged = windows.length > 0 && windows.every(({ span }) => span);
    return repairCommand(session, {
      ...request,
      ...rule,
      every,
      loadColumn: audit.subject.loadColumn?.name,
      from: ranged ? windows[0]!.label : undefined,
      to: ranged ? windows.at(-1)!.label : undefined,
    });
  };
  // Comparing across windows cannot be limited to a range, and so reaches beyond what was audited.
  const across = audit.advice.length === 0 && audit.hasStrays && (request.from ?? request.to) === undefined;
  return across ? [command(strayAdvice(audit), 'all')] : audit.advice.map((advice) => command(advice));
}

export function describeAudit(
  audit: Audit,
  dependents: readonly Dependent[],
  commands: readonly string[],
): string[] {
  const { subject, windows, doubled, extraRows, normalRows, nullKeyRows } = audit;
  const verdict =
    extraRows > 0
      ? `${count(extraRows, 'extra row')} in ${figure(doubled.length)} of ${count(windows.length, 'window')}`
      : `no window is doubled, of ${count(windows.length, 'window')}`;
  const sections = [
    [`${subject.table.name}: ${verdict}. A normal window has ${count(normalRows, 'row')}.`],
    chartOf(audit),
    describeLoads(audit),
    nullKeyRows > 0
      ? [`The key has a NULL in ${count(nullKeyRows, 'row')}. Of those, only copies count as duplicates.`]
      : [],
    describeSpread(audit),
    [
      dependents.length > 0
        ? 'What reads this table:'
        : 'Nothing in this database or config is known to read this table.',
      ...dependents.map(
        ({ name, kind, through }) => `  ${kind.padEnd(17)}  ${name}${through ? `, through ${through}` : ''}`,
      ),
      'Dashboards, exports and other programs that query it cannot be seen from here.',
    ],
    describeRepair(audit, commands),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

function describeLoads({ subject: { loadColumn }, doubled }: Audit): string[] {
  if (!loadColumn || doubled.length === 0) return [];
  return [
    `Loads in the doubled windows, by ${loadColumn.name}, the first written first:`,
    ...doubled.slice(0, WINDOWS_LISTED).map(({ window, loads }) => {
      const listed = loads.map(({ load, rows }) => `${load ?? 'NULL'} (${count(rows, 'row')})`);
      return `  ${window.label}  ${listed.join(', ')}`;
    }),
    ...andMore(doubled.length - WINDOWS_LISTED, 'window'),
  ];
}

function describeSpread({ subject, spread, hasStrays }: Audit): string[] {
  if (spread.keys === 0) return [];
  const heading = `In several windows: ${count(spread.keys, 'key')}`;
  if (!hasStrays)
    return [
      `${heading}. That is most of them, so a key is taken to be once a window; --every all compares across windows.`,
    ];
  return [
    `${heading}, such as`,
    ...spread.samples.map(({ key, windows }) => `  ${key}  in ${windows.join(' and ')}`),
    `If that is as it should be, add ${names([subject.slicing.column.name])} to --key. If not, --every all compares across windows.`,
  ];
}

function describeRepair({ advice }: Audit, commands: readonly string[]): string[] {
  if (commands.length === 0) return [];
  const drops = advice.some(({ rule }) => rule.dropLoad !== undefined);
  const chooses = advice.length === 0 || advice.some(({ rule }) => rule.keepLatest !== undefined);
  return [
    ...(drops
      ? ['The repair below keeps the load that was written first. If a later one is right, name the other.']
      : []),
    ...(chooses
      ? ['Rows with one key differ. Make sure that the --keep-latest column says which is right.']
      : []),
    'To repair (without --apply it only reports):',
    ...commands.map((command) => `  ${command}`),
  ];
}

import type { A_Const, FuncCall, Node, SQLValueFunction } from 'libpg-query';
import { builtinName, nodeAs, nodesOf } from '../../postgres/parser';
import { identifier, literal } from '../../postgres/sql';
import { formatWall } from '../../windows/calendar';
import { DAY } from '../../windows/duration';
import { formatOffset, offsetAt, wallAt } from '../../windows/zone';
import { insertAt, type Edit, type SqlTemplate } from './template';

/** What the clock is to read, and in which zone the query runs. */
export interface Clock {
  now: number;
  timeZone: string;
}

/** A call or a constant that reads the clock. */
export interface ClockRead {
  /** As messages show it. */
  label: string;
  location: number;
  pin(template: SqlTemplate, clock: Clock): Edit;
}

const CALLS = ['now', 'transaction_timestamp', 'statement_timestamp', 'clock_timestamp', 'timeofday'];
const KEYWORD_TYPES = new Map([
  ['current_date', 'date'],
  ['current_time', 'timetz'],
  ['current_timestamp', 'timestamptz'],
  ['localtime', 'time'],
  ['localtimestamp', 'timestamp'],
]);
const TIME_TYPES = [...KEYWORD_TYPES.values()];
const TEXT_TYPES = ['text', 'varchar', 'bpchar'];
const DAY_WORDS = new Map([
  ['yesterday', -1],
  ['today', 0],
  ['tomorrow', 1],
]);
export const CLOCK_WORDS = ['now', ...DAY_WORDS.keys()];
const CLOCK_WORD = new RegExp(`(?<![a-z])(${CLOCK_WORDS.join('|')})(?![a-z])`, 'gi');
const AFTER_COLUMN = ', from where group having window order limit offset fetch union intersect except'.split(
  ' ',
);

/** The reads of the clock that a parse tree shows without help from the database. */
export function clockReads(tree: unknown): ClockRead[] {
  return [
    ...nodesOf(tree, 'FuncCall').flatMap((call) => callRead(call) ?? []),
    ...nodesOf(tree, 'SQLValueFunction').flatMap((keyword) => keywordRead(keyword) ?? []),
    ...nodesOf(tree, 'TypeCast')
      .filter(({ typeName }) => TIME_TYPES.includes(builtinName(typeName?.names)))
      .flatMap(({ arg }) => wordReads(nodeAs(withoutTextCasts(arg), 'A_Const'))),
  ];
}

/** The constant as a read of the clock, if it has a word such as `today`. It is one only as a date or a time. */
export function wordReads(constant: A_Const | undefined): ClockRead[] {
  const { sval: { sval: text = '' } = {}, location = 0 } = constant ?? {};
  if (text.search(CLOCK_WORD) < 0) return [];
  const pin: ClockRead['pin'] = (template, clock) =>
    replaceWords(template, constant!, (word) => wordValue(word.toLowerCase(), clock));
  return [{ label: literal(text), location, pin }];
}

export function replaceWords(
  template: SqlTemplate,
  constant: A_Const,
  value: (word: string) => string,
): Edit {
  const { start, end } = template.tokens.at(constant.location ?? 0)!;
  return { start, end, text: literal(constant.sval!.sval!.replace(CLOCK_WORD, value)) };
}

/** Text that means, for every date and time type, what one of `CLOCK_WORDS` would. */
export function wordValue(word: string, { now, timeZone }: Clock): string {
  const wall = wallAt(timeZone, now);
  const days = DAY_WORDS.get(word);
  if (days !== undefined) return formatWall(wall + days * DAY).slice(0, 10);
  return formatWall(wall).replace('T', ' ') + formatOffset(offsetAt(timeZone, now));
}

/** A column without AS is named after its function, and must stay so when a constant takes that place. */
export function keepNames({ statement, tokens }: SqlTemplate): Edit[] {
  const columns = nodesOf(statement, 'ResTarget').flatMap((target) => {
    const name = target.name === undefined && impliedName(target.val);
    return name ? insertAt(tokens.endOfClause(target, AFTER_COLUMN), ` as ${identifier(name)} `) : [];
  });
  const tables = nodesOf(statement, 'RangeFunction').flatMap(
    ({ functions, alias, ordinality, is_rowsfrom }) => {
      const call = nodeAs(functions?.[0], 'List')?.items?.[0];
      const name = !alias && !ordinality && !is_rowsfrom && impliedName(call);
      return name
        ? insertAt(tokens.endOfCall(clockReads(call)[0]!.location), ` as ${identifier(name)} `)
        : [];
    },
  );
  return [...columns, ...tables];
}

function impliedName(node: Node | undefined): string | undefined {
  const call = nodeAs(node, 'FuncCall');
  if (call) return isClockCall(call) ? builtinName(call.funcname) : undefined;
  const keyword = nodeAs(node, 'SQLValueFunction');
  if (keyword) return keywordRead(keyword)?.label;
  const inner =
    (nodeAs(node, 'TypeCast') ?? nodeAs(node, 'CollateClause'))?.arg ?? nodeAs(node, 'CaseExpr')?.defresult;
  return inner && impliedName(inner);
}

function isClockCall({ funcname, args }: FuncCall): boolean {
  return CALLS.includes(builtinName(funcname)) && !args;
}

function callRead(call: FuncCall): ClockRead | undefined {
  const { args, location = 0 } = call;
  const name = builtinName(call.funcname);
  if (name === 'age' && args?.length === 1) {
    const pin: ClockRead['pin'] = ({ tokens }, clock) =>
      insertAt(tokens.at(tokens.endOfName(location))!.end, `cast(${instant(clock)} as date), `);
    return { label: 'age() with one argument', location, pin };
  }
  if (!isClockCall(call)) return undefined;
  const value = (clock: Clock): string =>
    name === 'timeofday' ? `to_char(${instant(clock)}, 'Dy Mon DD HH24:MI:SS.US YYYY TZ')` : instant(clock);
  return replaced(`${name}()`, location, value);
}

function keywordRead(sQLValueFunction: SQLValueFunction): ClockRead | undefined {
  const { op = 'SVFOP_USER', typmod = 0, location = 0 } = sQLValueFunction;
  const keyword = op.replace(/^SVFOP_|_N$/g, '').toLowerCase();
  const type = KEYWORD_TYPES.get(keyword);
  if (!type) return undefined;
  const precision = op.endsWith('_N') ? `(${typmod})` : '';
  return replaced(keyword, location, (clock) => `cast(${instant(clock)} as ${type}${precision})`);
}

function replaced(label: string, location: number, value: (clock: Clock) => string): ClockRead {
  const pin: ClockRead['pin'] = ({ tokens }, clock) => ({
    start: location,
    end: tokens.endOfCall(location),
    text: ` ${value(clock)}`,
  });
  return { label, location, pin };
}

/** CAST, unlike `::`, is allowed wherever a function call is. */
function instant({ now }: Clock): string {
  return `cast('${formatWall(now)}Z' as timestamptz)`;
}

function withoutTextCasts(node: Node | undefined): Node | undefined {
  const cast = nodeAs(node, 'TypeCast');
  return cast && TEXT_TYPES.includes(builtinName(cast.typeName?.names)) ? withoutTextCasts(cast.arg) : node;
}

import type { FuncCall, Node, SelectStmt } from 'libpg-query';
import { builtinName, nameParts, nodeAs, nodesOf } from '../../postgres/parser';
import { identifier } from '../../postgres/sql';
import { drawsRandom, goesByPosition, isCollector, isDistinctOn, isLimited, selectsIn } from './hazards';
import { insertAt, type Edit, type SqlTemplate } from './template';

export type Direction = 'asc' | 'desc';

/** A change to a query after which it is still one of the ways to run the original. */
export type Variation = (direction: Direction) => Edit[];

const AFTER_ORDER = ['limit', 'offset', 'fetch'];
const BEFORE_FRAME = ['rows', 'range', 'groups'];
const PEER_FRAME_FUNCTIONS = ['last_value', 'nth_value'];

/**
 * Extends each order that leaves ties open. A sort or a hash table may put two rows in the same
 * order whichever came first, so reversing the input alone would find a single tie only by luck.
 * Each entry lists alternatives, best first, since only the server knows which of them it accepts.
 */
export function tieBreaks({ statement, tokens }: SqlTemplate): Variation[][] {
  // More sort keys would change which row draws which number, even under a total order.
  if (nodesOf(statement, 'FuncCall').some(drawsRandom)) return [];
  const found: Variation[][] = [];
  const extend = (after: unknown, stops: string[], opening: string, choices: string[][]): void => {
    const end = tokens.endOfClause(after, stops);
    found.push(
      choices
        .filter((keys) => keys.length > 0)
        .map((keys) => (direction) => [
          insertAt(end, `${opening} ${keys.map((key) => `${key} ${direction}`).join(', ')} `),
        ]),
    );
  };
  const arms = selectsIn(statement).flatMap(({ larg, rarg }) => [larg, rarg]);
  for (const select of selectsIn(statement)) {
    const { sortClause, groupClause, distinctClause, larg, all } = select;
    const merges = Boolean(groupClause) || (Boolean(distinctClause) && !isDistinctOn(select));
    const input = asText(inputNames(select.fromClause));
    const groups = asText(groupColumns(select));
    const output = merges || larg ? [positions(select), groups] : [input];
    if (sortClause && (isDistinctOn(select) || isLimited(select)))
      extend(sortClause.at(-1), AFTER_ORDER, ',', output);
    if (!sortClause && (larg ? !all : merges) && !arms.includes(select) && !isDistinctOn(select))
      extend(firstArm(select).targetList?.[0], AFTER_ORDER, ' order by', output);

    for (const call of ownCalls(select.targetList)) {
      const { over, agg_order: order } = call;
      if (order && isCollector(call) && !call.agg_distinct) extend(order.at(-1), [], ',', [input]);
      if (!over || !goesByPosition(call) || PEER_FRAME_FUNCTIONS.includes(builtinName(call.funcname)))
        continue;
      const rows = [groupClause ? groups : input];
      if (over.orderClause) extend(over.orderClause.at(-1), BEFORE_FRAME, ',', rows);
      else if (over.partitionClause && !over.refname)
        extend(over.partitionClause.at(-1), BEFORE_FRAME, ' order by', rows);
    }
  }
  return found;
}

function asText(values: readonly string[]): string[] {
  return values.length === 0 ? [] : [`row(${values.join(', ')})::text collate "C"`];
}

function inputNames(from: readonly (Node | undefined)[] = []): string[] {
  return from.flatMap((item) => {
    const join = nodeAs(item, 'JoinExpr');
    if (join && !join.alias) return inputNames([join.larg, join.rarg]);
    const table = nodeAs(item, 'RangeVar');
    const { alias } = join ?? table ?? nodeAs(item, 'RangeSubselect') ?? nodeAs(item, 'RangeFunction') ?? {};
    const name = alias?.aliasname ?? table?.relname;
    return name ? `${identifier(name)}.*` : [];
  });
}

function groupColumns({ groupClause = [], targetList = [] }: SelectStmt): string[] {
  return groupClause.flatMap((item) => {
    const position = nodeAs(item, 'A_Const')?.ival?.ival;
    const column = nodeAs(position ? nodeAs(targetList[position - 1], 'ResTarget')?.val : item, 'ColumnRef');
    return column ? identifier(...nameParts(column.fields)) : [];
  });
}

function positions(select: SelectStmt): string[] {
  return (firstArm(select).targetList ?? []).map((_, index) => String(index + 1));
}

function firstArm(select: SelectStmt): SelectStmt {
  return select.larg ? firstArm(select.larg) : select;
}

/** The calls that belong to one SELECT, and not to a subquery of it. */
function ownCalls(tree: unknown): FuncCall[] {
  const nested = nodesOf(nodesOf(tree, 'SelectStmt'), 'FuncCall');
  return nodesOf(tree, 'FuncCall').filter((call) => !nested.includes(call));
}

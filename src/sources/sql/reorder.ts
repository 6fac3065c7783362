import type { FuncCall, Node, SelectStmt } from 'libpg-query';
import type { Connection } from '../../postgres/connection';
import { builtinName, nameParts, nodeAs, nodesOf } from '../../postgres/parser';
import { identifier } from '../../postgres/sql';
import { drawsRandom, goesByPosition, isCollector, isDistinctOn, isLimited, selectsIn } from './hazards';
import { objectionTo } from './pinned-query';
import { relationsIn, viewQuery, type Relation } from './relations';
import { insertAt, type Edit, type SqlTemplate } from './template';

/** Edits that make a query read its input in one order, or in the opposite one. */
export interface Reordering {
  edits: Variation;
  /** The tables and views that keep their usual order. */
  missed: string[];
}

/**
 * Puts a sorted subquery in the place of each table, and does the same inside each view. Some
 * queries need the table itself, for a system column or a GROUP BY on its primary key, so each
 * change is kept only if the server accepts it. `render` gives the query with edits applied.
 */
export async function planReordering(
  db: Connection,
  template: SqlTemplate,
  render: (edits: Edit[]) => string,
): Promise<Reordering> {
  const kept: Variation[] = [];
  const missed: string[] = [];
  const edits: Variation = (direction) => kept.flatMap((variation) => variation(direction));
  const keepFirst = async (choices: readonly Variation[]): Promise<Variation | undefined> => {
    for (const choice of choices) {
      if (await objectionTo(db, render([...edits('desc'), ...choice('desc')]))) continue;
      kept.push(choice);
      return choice;
    }
    return undefined;
  };

  const unqualified = withoutSchemas(template);
  if (unqualified.length > 0) await keepFirst([() => unqualified]);
  for (const relation of await relationsIn(db, template.statement)) {
    const inner = await subqueriesFor(db, relation);
    const choices = inner.subqueries.map((subquery): Variation => (direction) => [
      substitute(template, relation, subquery(direction)),
    ]);
    const chosen = await keepFirst(choices);
    missed.push(...(!chosen ? [relation.name] : chosen === choices[0] ? inner.missed : [relation.name]));
  }
  for (const choices of tieBreaks(template)) await keepFirst(choices);
  return { edits, missed };
}

/** What may stand for a relation, best first. */
async function subqueriesFor(
  db: Connection,
  relation: Relation,
): Promise<{ subqueries: ((direction: Direction) => string)[]; missed: string[] }> {
  const { name, kind, mention } = relation;
  const sorted =
    (...keys: string[]) =>
    (direction: Direction): string =>
      `(select * from ${mention.inh ? '' : 'only '}${name} t order by ${keys.map((key) => `${key} ${direction}`).join(', ')})`;
  const byContent = sorted('row(t.*)::text collate "C"');
  if (kind === 'f') return { subqueries: [byContent], missed: [] };
  if (kind !== 'v') return { subqueries: [sorted('t.tableoid', 't.ctid')], missed: [] };

  const view = await viewQuery(db, relation);
  const render = (edits: Edit[]): string => view.render(() => '', edits);
  const { edits, missed } = await planReordering(db, view, render);
  // The role may read a view but not its tables. Then only its rows can be sorted, unless it orders them itself.
  const fallback = nodeAs(view.statement, 'SelectStmt')!.sortClause ? [] : [byContent];
  return { subqueries: [(direction) => render(edits(direction)), ...fallback], missed };
}

function substitute({ tokens }: SqlTemplate, { mention }: Relation, subquery: string): Edit {
  const { location = 0, inh, alias, relname } = mention;
  const first = tokens.at(location, inh ? 0 : -1)!;
  const before = tokens.at(first.start, -1);
  const end = tokens.endOfName(location);
  const text = ` ${subquery}${alias ? '' : ` ${identifier(relname!)}`} `;
  return before?.text.toLowerCase() === 'table'
    ? { start: before.start, end, text: `select * from${text}` }
    : { start: first.start, end, text };
}

/** A subquery is in no schema, so `public.orders.id` must become `orders.id`. */
function withoutSchemas({ statement, tokens }: SqlTemplate): Edit[] {
  return nodesOf(statement, 'ColumnRef')
    .filter(({ fields }) => nameParts(fields).length === 3)
    .map(({ location = 0 }) => ({ start: location, end: tokens.at(location, 2)!.start, text: ' ' }));
}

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
function tieBreaks({ statement, tokens }: SqlTemplate): Variation[][] {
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

import type { FuncCall, SelectStmt } from 'libpg-query';
import { builtinName, nodeAs, nodesOf, walk } from '../../postgres/parser';

/** A construct whose result may follow the order in which rows happen to arrive. */
export interface Hazard {
  location: number | undefined;
  /** From the verb on. */
  text: string;
}

const COLLECTORS = /^(string_agg|array_agg|jsonb?_(object_)?agg.*|xmlagg|any_value)$/;
const BY_POSITION = ['row_number', 'ntile', 'lag', 'lead', 'first_value', 'last_value', 'nth_value'];
const BREAK_TIES = 'end its ORDER BY with a unique column';

export function orderHazards(tree: unknown): Hazard[] {
  const hazards = nodesOf(tree, 'FuncCall').flatMap((call) => {
    const text = callHazard(call);
    return text ? { location: call.location, text } : [];
  });
  for (const { location } of nodesOf(tree, 'JsonArrayAgg').map(({ constructor }) => constructor ?? {}))
    hazards.push({ location, text: `collects rows with json_arrayagg(); ${BREAK_TIES}` });
  for (const select of selectsIn(tree)) {
    if (isDistinctOn(select)) {
      const text = `has a DISTINCT ON, which keeps any one of the rows that tie; ${BREAK_TIES}`;
      hazards.push({ location: locationOf(select.distinctClause), text });
    }
    if (isLimited(select)) {
      const text = `has a LIMIT or OFFSET, which needs a total order; ${select.sortClause ? BREAK_TIES : 'add an ORDER BY on a unique column'}`;
      hazards.push({ location: locationOf([select.limitCount, select.limitOffset]), text });
    }
  }
  for (const { subLinkType, subselect, location } of nodesOf(tree, 'SubLink')) {
    if (subLinkType !== 'ARRAY_SUBLINK') continue;
    const remedy = nodeAs(subselect, 'SelectStmt')?.sortClause ? BREAK_TIES : 'give it an ORDER BY';
    hazards.push({ location, text: `collects rows with ARRAY(SELECT …); ${remedy}` });
  }
  return hazards;
}

/** Every SELECT in a tree, the arms of UNION and its kin included. */
export function selectsIn(tree: unknown): SelectStmt[] {
  const selects: SelectStmt[] = [];
  walk(tree, (name, node) => {
    const isArm = (name === 'larg' || name === 'rarg') && 'op' in (node as object);
    if (name === 'SelectStmt' || isArm) selects.push(node as SelectStmt);
  });
  return selects;
}

export function isDistinctOn({ distinctClause }: SelectStmt): boolean {
  // A plain DISTINCT is a list of one empty node.
  return Object.keys(distinctClause?.[0] ?? {}).length > 0;
}

export function isLimited({ limitCount, limitOffset, limitOption }: SelectStmt): boolean {
  return Boolean(limitCount ?? limitOffset) && limitOption !== 'LIMIT_OPTION_WITH_TIES';
}

export function isCollector({ funcname }: FuncCall): boolean {
  return COLLECTORS.test(builtinName(funcname));
}

/** A window function that tells rows apart which its ORDER BY does not. */
export function goesByPosition({ funcname, over }: FuncCall): boolean {
  const FRAME_IN_ROWS = 0x4;
  return (
    over !== undefined &&
    (BY_POSITION.includes(builtinName(funcname)) || Boolean((over.frameOptions ?? 0) & FRAME_IN_ROWS))
  );
}

export function drawsRandom({ funcname }: FuncCall): boolean {
  return ['random', 'random_normal'].includes(builtinName(funcname));
}

function callHazard(call: FuncCall): string | undefined {
  const name = builtinName(call.funcname);
  if (goesByPosition(call))
    return `has ${name || 'a function'}() over a window in which rows may tie; ${BREAK_TIES}`;
  if (drawsRandom(call))
    return `calls ${name}(), whose seeded values go to rows in the order they arrive; hash the row's key with :seed, like hashtextextended(id::text, :seed)`;
  if (!isCollector(call) || call.agg_distinct) return undefined;
  return call.agg_order
    ? `has ${name}() with an ORDER BY in which rows may tie; ${BREAK_TIES}`
    : `has ${name}() without ORDER BY; add one inside the call`;
}

function locationOf(tree: unknown): number | undefined {
  let location: number | undefined;
  walk(
    tree,
    (name, value) => name === 'location' && (value as number) >= 0 && (location ??= value as number),
  );
  return location;
}

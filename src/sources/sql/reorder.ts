import type { Connection } from '../../postgres/connection';
import { nameParts, nodeAs, nodesOf } from '../../postgres/parser';
import { identifier } from '../../postgres/sql';
import { objectionTo } from './probe';
import { relationsIn, viewQuery, type Relation } from './relations';
import type { Edit, SqlTemplate } from './template';
import { tieBreaks, type Direction, type Variation } from './tie-breaks';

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

import { hasSqlDetails, loadModule, parseSync, scanSync, type Node, type ScanToken } from 'libpg-query';
import { BackfillError, messageOf } from '../errors';

/** PostgreSQL's own parser. Its positions count UTF-8 bytes. */
export interface Parser {
  /** `subject` names the SQL in the error for bad syntax. */
  parse(sql: string, subject: string): Node[];
  scan(sql: string, subject: string): ScanToken[];
}

const parser: Parser = {
  parse: (sql, subject) => explain(sql, subject, () => (parseSync(sql).stmts ?? []).map(({ stmt }) => stmt!)),
  scan: (sql, subject) => explain(sql, subject, () => scanSync(sql).tokens),
};

export async function loadParser(): Promise<Parser> {
  await loadModule();
  return parser;
}

/** Calls `visit` with each named child in a parse tree, parents first. A node's name is its type. */
export function walk(tree: unknown, visit: (name: string, node: unknown) => void): void {
  if (typeof tree !== 'object' || tree === null) return;
  for (const [name, child] of Object.entries(tree)) {
    visit(name, child);
    walk(child, visit);
  }
}

type NodeType = Node extends infer Each ? (Each extends Each ? keyof Each : never) : never;
type NodeOf<Type extends NodeType> = Extract<Node, Record<Type, unknown>>[Type];

/** The content of `node`, if it is of this type. */
export function nodeAs<Type extends NodeType>(node: Node | undefined, type: Type): NodeOf<Type> | undefined {
  return (node as Partial<Record<Type, NodeOf<Type>>> | undefined)?.[type];
}

/** The nodes of one type in a parse tree, parents first. */
export function nodesOf<Type extends NodeType>(tree: unknown, type: Type): NodeOf<Type>[] {
  const found: NodeOf<Type>[] = [];
  walk(tree, (name, node) => name === type && found.push(node as NodeOf<Type>));
  return found;
}

/** The parts of a dotted name. */
export function nameParts(name: readonly Node[] = []): string[] {
  return name.map((part) => nodeAs(part, 'String')?.sval ?? '*');
}

/** The name of a function or type, if it may be one of PostgreSQL's own; else empty. */
export function builtinName(name: readonly Node[] | undefined): string {
  const parts = nameParts(name);
  return (parts.at(-2) ?? 'pg_catalog') === 'pg_catalog' ? (parts.at(-1) ?? '') : '';
}

function explain<T>(sql: string, subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const position = hasSqlDetails(error) ? error.sqlDetails?.cursorPosition : undefined;
    const line = position ? `, line ${[...sql].slice(0, position).join('').split('\n').length}` : '';
    throw new BackfillError('sql_error', `${subject}${line}: ${messageOf(error)}; correct the SQL`);
  }
}

import type { A_Expr, Node, ScanToken } from 'libpg-query';
import { BackfillError } from '../../errors';
import { loadParser, walk } from '../../postgres/parser';
import { suggestion } from '../../text';
import { Tokens } from './tokens';

/** A `:name` in a query. Positions count UTF-8 bytes. */
export interface Parameter {
  name: string;
  start: number;
  end: number;
  /** It stands alone on one side of a comparison, where PostgreSQL infers a constant's type. */
  compared: boolean;
}

/** Text to put in place of a stretch of the query. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

export function insertAt(position: number, text: string): Edit {
  return { start: position, end: position, text };
}

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'BETWEEN', 'NOT BETWEEN'];
const WRITES = ['InsertStmt', 'UpdateStmt', 'DeleteStmt', 'MergeStmt', 'intoClause', 'LockingClause'];

/** One query of the user's, read by PostgreSQL's parser, with its named parameters located. */
export class SqlTemplate {
  private constructor(
    private readonly bytes: Buffer,
    readonly statement: Node,
    readonly parameters: readonly Parameter[],
    readonly tokens: Tokens,
  ) {}

  /** `subject` names the setting in errors; `allowed` are the parameters that exist there. */
  static async parse(sql: string, subject: string, allowed: readonly string[]): Promise<SqlTemplate> {
    const parser = await loadParser();
    const tokens = parser.scan(sql, subject).filter(({ text }) => !/^(--|\/\*)/.test(text));
    const parameters = findParameters(tokens);
    const unknown = parameters.find(({ name }) => !allowed.includes(name));
    if (unknown) {
      const known = allowed.map((name) => `:${name}`);
      const hint = suggestion(`:${unknown.name}`, known) || `; it has ${known.join(', ') || 'no parameters'}`;
      throw new BackfillError(
        'bad_config',
        `${subject} uses :${unknown.name}, which this pipeline does not have there${hint}`,
      );
    }
    // Stand-ins of the same length keep the parser's positions true for the original text.
    const standIns = parameters.map(({ start, end }) => ({ start, end, text: ' '.padEnd(end - start, '_') }));
    const bytes = Buffer.from(sql);
    const [statement, ...others] = parser.parse(applyEdits(bytes, standIns), subject);
    if (!statement || others.length > 0 || !('SelectStmt' in statement) || writes(statement)) {
      throw new BackfillError(
        'sql_error',
        `${subject} must be one query that neither writes nor locks; use a single SELECT`,
      );
    }
    markCompared(statement, parameters);
    const body = tokens.filter(({ text }) => text !== ';');
    return new SqlTemplate(bytes.subarray(0, body.at(-1)!.end), statement, parameters, new Tokens(body));
  }

  lineAt(position: number): number {
    return this.bytes.toString('utf8', 0, position).split('\n').length;
  }

  /** The query in parentheses, ready to be selected from. */
  render(valueOf: (parameter: Parameter) => string, edits: readonly Edit[] = []): string {
    const values = this.parameters.map((parameter) => ({ ...parameter, text: ` ${valueOf(parameter)}` }));
    return `(${applyEdits(this.bytes, [...values, ...edits])})`;
  }
}

function applyEdits(bytes: Buffer, edits: readonly Edit[]): string {
  let text = '';
  let done = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    text += bytes.toString('utf8', done, edit.start) + edit.text;
    done = edit.end;
  }
  return text + bytes.toString('utf8', done);
}

function findParameters(tokens: readonly ScanToken[]): Parameter[] {
  const parameters: Parameter[] = [];
  const open: ('subscript' | 'other')[] = [];
  tokens.forEach(({ text, start, end }, index) => {
    const before = tokens[index - 1]?.text.toLowerCase() ?? '';
    const next = tokens[index + 1];
    if (text === '(') open.push('other');
    else if (text === '[') open.push(['array', '[', ','].includes(before) ? 'other' : 'subscript');
    else if (text === ')' || text === ']') open.pop();
    if (text !== ':' || next?.start !== end || !/^[a-z_]\w*$/i.test(next.text)) return;
    // The colon of a[1:key] or a[:key] makes a slice, and that of json_object('a':key) a pair.
    const isSlice = open.at(-1) === 'subscript' && !/^[-+*/%:]$/.test(before);
    if (!isSlice && !before.endsWith("'"))
      parameters.push({ name: next.text.toLowerCase(), start, end: next.end, compared: false });
  });
  return parameters;
}

function writes(statement: Node): boolean {
  let found = false;
  walk(statement, (name) => (found ||= WRITES.includes(name)));
  return found;
}

function markCompared(statement: Node, parameters: readonly Parameter[]): void {
  walk(statement, (type, node) => {
    if (type !== 'A_Expr') return;
    const { name: [operator] = [], lexpr, rexpr } = node as A_Expr;
    if (!operator || !('String' in operator) || !COMPARISONS.includes(operator.String.sval ?? '')) return;
    const sides = [lexpr, ...(rexpr && 'List' in rexpr ? (rexpr.List.items ?? []) : [rexpr])];
    for (const side of sides) {
      const location = side && 'ColumnRef' in side ? side.ColumnRef.location : undefined;
      const parameter = parameters.find(({ start }) => start + 1 === location);
      if (parameter) parameter.compared = true;
    }
  });
}

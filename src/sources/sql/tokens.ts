import type { ScanToken } from 'libpg-query';
import { walk } from '../../postgres/parser';

const OPENERS = ['(', '[', 'case'];
const CLOSERS = [')', ']', 'end'];

/** A query's tokens. The parser tells only where a node begins; these tell where it ends. */
export class Tokens {
  constructor(private readonly list: readonly ScanToken[]) {}

  /** The token at `position`, or the one `step` places from it. */
  at(position: number, step = 0): ScanToken | undefined {
    return this.list[this.indexOf(position) + step];
  }

  /** The end of a name that begins at `position`, with its dots. */
  endOfName(position: number): number {
    let index = this.indexOf(position);
    while (this.word(index + 1) === '.') index += 2;
    return this.list[index]!.end;
  }

  /** The end of a name that begins at `position`, and of the parentheses that follow it, if any do. */
  endOfCall(position: number): number {
    const end = this.endOfName(position);
    const next = this.indexOf(end);
    return this.word(next) === '(' ? this.list[this.stopFrom(next + 1, [])]!.end : end;
  }

  /** Where the text around `node` runs into one of `stops`, or into the bracket that encloses it. */
  endOfClause(node: unknown, stops: readonly string[]): number {
    let first = Infinity;
    walk(node, (name, value) => {
      if (name === 'location' && (value as number) >= 0) first = Math.min(first, value as number);
    });
    let index = this.indexOf(first);
    // Parentheses around an expression leave no trace in the tree.
    while (this.word(index - 1) === '(') index--;
    return this.list[this.stopFrom(index, stops) - 1]!.end;
  }

  private stopFrom(first: number, stops: readonly string[]): number {
    let depth = 0;
    for (let index = first; index < this.list.length; index++) {
      const word = this.keyword(index);
      if (OPENERS.includes(word)) depth++;
      else if (CLOSERS.includes(word) ? depth-- === 0 : depth === 0 && stops.includes(word)) return index;
    }
    return this.list.length;
  }

  /** Empty where a keyword is only a name, as in `t.end`, `:end` and `as end`, or part of an operator. */
  private keyword(index: number): string {
    const [before, word] = [this.word(index - 1), this.word(index)];
    const isName = /^[a-z]/.test(word) && ['.', ':', 'as'].includes(before);
    return isName || ['distinct from', 'within group'].includes(`${before} ${word}`) ? '' : word;
  }

  private word(index: number): string {
    return this.list[index]?.text.toLowerCase() ?? '';
  }

  private indexOf(position: number): number {
    const index = this.list.findIndex(({ end }) => end > position);
    return index < 0 ? this.list.length : index;
  }
}

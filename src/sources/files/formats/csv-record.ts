import { escapeRegExp } from '../../../text';

export interface Dialect {
  separator: string;
  quotes: boolean;
  /** Spaces around an unquoted field are not part of it. */
  trim: boolean;
  /** Unquoted fields that stand for NULL, besides the empty one. */
  nulls: readonly string[];
}

export type Parsed =
  /** `end` is after the line break. */
  { fields: (string | null)[]; end: number } | { fault: string; field: number };

const QUOTE = 34;
const [CR, LF, SPACE] = [13, 10, 32];

/** Returns a parser of the record at an offset. That gives null if the record may go on beyond the text. */
export function recordParser({
  separator,
  quotes,
  trim,
  nulls,
}: Dialect): (text: string, from: number, last: boolean) => Parsed | null {
  const bare = new RegExp(`[^${escapeRegExp(separator)}\\r\\n]*`, 'y');
  const parting = separator.charCodeAt(0);
  const afterSpaces = (text: string, from: number): number => {
    let at = from;
    while (parting !== SPACE && text.charCodeAt(at) === SPACE) at++;
    return at;
  };
  return (text, from, last) => {
    const fields: (string | null)[] = [];
    for (let at = from; ; at++) {
      const opening = trim ? afterSpaces(text, at) : at;
      if (quotes && text.charCodeAt(opening) === QUOTE) {
        let closing = text.indexOf('"', opening + 1);
        while (closing >= 0 && text.charCodeAt(closing + 1) === QUOTE)
          closing = text.indexOf('"', closing + 2);
        if (closing < 0)
          return last
            ? { fault: 'a quote is never closed, so the file may be cut short', field: fields.length }
            : null;
        fields.push(text.slice(opening + 1, closing).replaceAll('""', '"'));
        at = afterSpaces(text, closing + 1);
      } else {
        bare.lastIndex = at;
        bare.test(text);
        const raw = text.slice(at, bare.lastIndex);
        const field = trim ? raw.trim() : raw;
        fields.push(field === '' || nulls.includes(field) ? null : field);
        at = bare.lastIndex;
      }
      const next = text.charCodeAt(at);
      if (next === parting) continue;
      if (!last && at + (next === CR ? 1 : 0) >= text.length) return null;
      if (at >= text.length) return { fields, end: at };
      if (next !== CR && next !== LF)
        return { fault: 'text follows a closing quote', field: fields.length - 1 };
      return { fields, end: at + (next === CR && text.charCodeAt(at + 1) === LF ? 2 : 1) };
    }
  };
}

export function isBlank(field: string | null | undefined): boolean {
  return !field?.trim();
}

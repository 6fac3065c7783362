import { BackfillError } from '../../errors';
import { keyValue } from '../../postgres/keys';
import { field, rowText } from '../../postgres/rows';
import { requireColumn, storedColumns, type Column, type Table } from '../../postgres/table';
import type { Grid } from '../../windows/window';
import { isPlaced } from '../scope';

/** What makes two rows of one window duplicates, as SQL about a row `t`. */
export interface Identity {
  key: Column[];
  /** The key's values, in a form that can be grouped. */
  keyValues: string[];
  /** Those and whatever else must agree. */
  values: string[];
  hasNullKey: string;
  /** A NULL does not say which row this is, so with one in its key only a copy of the row is its duplicate. */
  nullKeyContent: string;
  /** The row as text, without the columns that only record how it was loaded. */
  content: string;
}

/** `bookkeeping` are the columns in which two copies of a row are expected to differ. */
export function identityOf(
  table: Table,
  grid: Grid,
  names: readonly string[],
  bookkeeping: Column[],
): Identity {
  if (names.length === 0 || names.includes(''))
    throw new BackfillError('bad_input', "--key has an empty name; write it like order_id,line or '*'");
  const described = storedColumns(table).filter((column) => !bookkeeping.includes(column));
  const wholeRow = names.length === 1 && names[0] === '*';
  const key = wholeRow ? described : [...new Set(names)].map((name) => requireColumn(table, name, '--key'));
  const content = rowText('t', described);
  if (wholeRow)
    return {
      key,
      keyValues: [content],
      values: [content],
      hasNullKey: 'false',
      nullKeyContent: 'null',
      content,
    };

  const keyValues = key.map((column) => keyValue('t', column));
  const hasNullKey = `(${keyValues.map((value) => `${value} is null`).join(' or ')})`;
  const nullKeyContent = `case when ${hasNullKey} then ${content} end`;
  const values = [
    ...keyValues,
    nullKeyContent,
    // NULL and infinity share the window of rows that have none, and are not the same time.
    ...(grid.column
      ? [`case when not (${isPlaced(grid)('t')}) then ${field('t', { name: grid.column })} end`]
      : []),
  ];
  return { key, keyValues, values, hasNullKey, nullKeyContent, content };
}

import { comparable, field, rowText, type Scope } from './rows';
import { allOf } from './sql';
import type { Column } from './table';

// The one notion of the same key, for windows, merging, pairing, undo and repair: two values are the
// same key where a unique index would say so. `Ann` and `ann` in a citext column are one key with two
// spellings, and `differs` still tells them apart.

/** A key's value, in a form that groups and sorts as the key does. */
export function keyValue(alias: string, column: Column): string {
  return column.equals ? field(alias, column) : comparable(alias, column);
}

export function sameKey(a: string, b: string, key: readonly Column[]): string {
  return allOf(key.map((column) => `${keyValue(a, column)} ${column.equals ?? '='} ${keyValue(b, column)}`));
}

/** The rows whose key is that of some row `s` of `from`. */
export function keyAmong(key: readonly Column[], from: string): Scope {
  return (alias) => `exists (select from ${from} s where ${sameKey('s', alias, key)})`;
}

/** Whether one value of this column can be written in several ways. */
export function hasSpellings({ equals, exactEquality, category, typeName }: Column): boolean {
  return equals !== null && !exactEquality && category !== 'E' && typeName !== 'bpchar';
}

/** Orders the versions of one key by their content, and not by how each spells the key. */
export function versionText(alias: string, columns: readonly Column[], key: readonly Column[]): string {
  const values = columns.map((column) =>
    key.includes(column) && hasSpellings(column) ? 'null' : field(alias, column),
  );
  return `(row(${values.join(', ')})::text collate "C")`;
}

/** Identifies a key by the table's own row, whose spelling no merge changes. Ledgers store it. */
export function storedKeyHash(alias: string, key: readonly Column[]): string {
  return `substr(sha256(convert_to(${rowText(alias, key)}, 'UTF8')), 1, 16)`;
}

/** `1,200`, whatever the machine's locale. */
export function figure(amount: number): string {
  return amount.toLocaleString('en-US');
}

/** `1 row`, `1,200 rows`. */
export function count(amount: number, noun: string): string {
  return `${figure(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** `"a", "b"`: names as they appear in messages. */
export function names(items: readonly string[]): string {
  return items.map((item) => JSON.stringify(item)).join(', ');
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${[...text.slice(0, length)].slice(0, -1).join('')}…`;
}

/** `; did you mean "orders"?` when a known name is close to the typed one, else nothing. */
export function suggestion(typed: string, known: readonly string[]): string {
  const [best] = known
    .map((name) => ({ name, distance: editDistance(typed.toLowerCase().slice(0, 100), name.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  return best && best.distance <= Math.max(2, typed.length / 4)
    ? `; did you mean ${names([best.name])}?`
    : '';
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j]! + 1, row[j - 1]! + 1, above[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    above = row;
  }
  return above[b.length]!;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/-]/g, '\\$&');
}

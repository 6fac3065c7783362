import { BackfillError } from '../errors';
import { serverError, sqlState } from '../postgres/errors';
import type { Column } from '../postgres/table';
import { names } from '../text';

/**
 * Says where the value is that a COPY refused; any other error stays as it is. COPY tells the place
 * only in its context line: `COPY stage, line 3, column amount: "abc"`.
 */
export function asBadRow(
  error: unknown,
  columns: readonly Column[],
  placeOf: (copyLine: number | undefined) => string,
): unknown {
  if (!(error instanceof BackfillError) || !sqlState(error).startsWith('22')) return error;
  const context = /^COPY .*/m.exec(serverError(error)?.where ?? '')?.[0] ?? '';
  const [, number, rest = ''] = /, \D+(\d+), \S+ (.*)/.exec(context) ?? [];
  const column = columns.find(({ name }) => rest.startsWith(`${name}:`));
  const place = placeOf(number ? Number(number) : undefined);
  return new BackfillError(
    'bad_row',
    `${place}${column ? `, column ${names([column.name])}` : ''}: ${error.message}; correct the value or the column's type`,
    // The context's own line number is not the source's.
    { detail: serverError(error)?.message },
  );
}

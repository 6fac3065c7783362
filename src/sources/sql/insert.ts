import type { QueryResult } from 'pg';
import { BackfillError } from '../../errors';
import { serverError, sqlState } from '../../postgres/errors';
import { columnList, field } from '../../postgres/rows';
import { literal } from '../../postgres/sql';
import type { Column } from '../../postgres/table';
import { columnFor, type FillRequest, type SourceColumn } from '../source';
import { CLOCK_WORDS, wordValue } from './clock';
import { clockOf } from './pinned-query';

const TEXT = /^(text|character varying(\(\d+\))?)$/;
const DATATYPE_MISMATCH = '42804';

/** Has `run` copy the rows of `from` into the stage, converted as an INSERT would. Returns their number. */
export async function insertIntoStage(
  request: FillRequest,
  from: string,
  supplied: readonly SourceColumn[],
  run: (statement: string) => Promise<QueryResult>,
): Promise<number> {
  const columns = supplied.map(({ name }) => columnFor(request, name));
  const values = columns.map((column, index) => valueFor(request, column, supplied[index]!));
  try {
    const insert = `insert into ${request.stage} (${columnList(columns)}) select ${values.join(', ')} from ${from} source`;
    return (await run(insert)).rowCount ?? 0;
  } catch (error) {
    if (sqlState(error) !== DATATYPE_MISMATCH) throw error;
    throw new BackfillError(
      'schema_mismatch',
      `${serverError(error)!.message}; cast it in the source, or change the table`,
    );
  }
}

/** A bare constant or NULL in a subquery is text, which INSERT would not turn into a date or a number. */
function valueFor(request: FillRequest, column: Column, { type }: SourceColumn): string {
  const value = field('source', column);
  if (!TEXT.test(type) || column.category === 'S') return value;
  if (column.category !== 'D') return `${value}::${column.castType}`;
  // As in `select 'today' as day`, where it is this cast that would read the clock.
  const words = CLOCK_WORDS.map(
    (word) => `when '${word}' then ${literal(wordValue(word, clockOf(request)))}`,
  );
  return `(case lower(btrim(${value}) collate "C") ${words.join(' ')} else ${value} end)::${column.type}`;
}

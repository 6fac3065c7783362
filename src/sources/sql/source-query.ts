import type { FieldDef } from 'pg';
import { BackfillError } from '../../errors';
import { peek, readOnly } from '../../postgres/transaction';
import { names } from '../../text';
import type { Reading, SourceColumn } from '../source';
import { inspectQuery, type Inspection } from './inspection';
import { parameterNames } from './parameters';
import { PinnedQuery } from './pinned-query';
import { planReordering, type Reordering } from './reorder';
import { SqlTemplate } from './template';

const SUBJECT = 'source.sql';

/** A column of a query's result. */
export interface ResultColumn extends SourceColumn {
  /** The oid of its type, in the database that runs the query. */
  typeId: number;
}

/** A source's query, in whichever database `reading.db` is. It asks each question of the server once. */
export class SourceQuery {
  private pinned: PinnedQuery | undefined;
  private reordering: Reordering | undefined;
  private result: ResultColumn[] | undefined;

  constructor(private readonly sql: string) {}

  async inspect(reading: Reading): Promise<Inspection> {
    return inspectQuery(reading.db, await SqlTemplate.parse(this.sql, SUBJECT, parameterNames(reading)));
  }

  /** The query for a window, in parentheses. */
  async render(reading: Reading): Promise<{ query: string; warnings: string[] }> {
    const pinned = (this.pinned ??= await PinnedQuery.prepare(reading, this.sql, SUBJECT));
    if (!reading.reorder) return { query: pinned.render(reading), warnings: [] };
    const { edits, missed } = (this.reordering ??= await planReordering(
      reading.db,
      pinned.template,
      (tried) => pinned.render(reading, tried),
    ));
    return {
      query: pinned.render(reading, edits(reading.reorder === 'reverse' ? 'desc' : 'asc')),
      warnings: missed.map(
        (name) =>
          `the order in which ${name} is read could not be changed, so a dependence on it may go unnoticed`,
      ),
    };
  }

  async columns(reading: Reading): Promise<ResultColumn[]> {
    if (this.result) return this.result;
    const { db } = reading;
    const { query } = await this.render({ ...reading, reorder: undefined });
    const { fields } = await peek(db, () => readOnly(db, `select * from ${query} source limit 0`));
    refuseRepeats(fields);
    return (this.result = await db.rows<ResultColumn>(
      `select name, "dataTypeID" as "typeId", format_type("dataTypeID", "dataTypeModifier") as type
       from json_to_recordset($1) fields(name text, "dataTypeID" oid, "dataTypeModifier" int)`,
      [JSON.stringify(fields)],
    ));
  }
}

function refuseRepeats(fields: readonly FieldDef[]): void {
  const repeated = fields.find(
    ({ name }, index) => fields.findIndex((other) => other.name === name) !== index,
  );
  if (!repeated) return;
  throw new BackfillError(
    'schema_mismatch',
    `the source has two columns called ${names([repeated.name])}; give each its own name with AS`,
  );
}

import type { FieldDef } from 'pg';
import { BackfillError } from '../../errors';
import type { SqlSourceSettings } from '../../pipeline/source-schema';
import { serverError, sqlState } from '../../postgres/errors';
import { columnList, field } from '../../postgres/rows';
import type { Column } from '../../postgres/table';
import { peek, readOnly } from '../../postgres/transaction';
import { names } from '../../text';
import {
  columnFor,
  type Filled,
  type FillRequest,
  type Reading,
  type Source,
  type SourceColumn,
} from '../source';
import { parameterNames, parameterValue } from './parameters';
import { SqlTemplate } from './template';

const TEXT_OIDS = [25, 1043];
const DATATYPE_MISMATCH = '42804';

/** A query in the target database. Its rows never leave the server. */
export class SqlSource implements Source {
  readonly inDatabase: boolean = true;
  private template: SqlTemplate | undefined;
  private fields: FieldDef[] | undefined;

  constructor(private readonly settings: SqlSourceSettings) {}

  async fill(request: FillRequest): Promise<Filled> {
    const query = await this.query(request);
    const fields = (this.fields ??= await fieldsOf(request, query));
    const columns = fields.map(({ name }) => columnFor(request, name));
    const values = columns.map((column, index) => valueFor(column, fields[index]!));
    const insert = `insert into ${request.stage} (${columnList(columns)}) select ${values.join(', ')} from ${query} source`;
    try {
      return { rows: (await readOnly(request.db, insert)).rowCount ?? 0, columns };
    } catch (error) {
      if (sqlState(error) !== DATATYPE_MISMATCH) throw error;
      throw new BackfillError(
        'schema_mismatch',
        `${serverError(error)!.message}; cast it in the source, or change the table`,
      );
    }
  }

  async describe(reading: Reading): Promise<SourceColumn[]> {
    const fields = await fieldsOf(reading, await this.query(reading));
    return reading.db.rows<SourceColumn>(
      `select name, format_type("dataTypeID", "dataTypeModifier") as type
       from json_to_recordset($1) fields(name text, "dataTypeID" oid, "dataTypeModifier" int)`,
      [JSON.stringify(fields)],
    );
  }

  private async query(reading: Reading): Promise<string> {
    this.template ??= await SqlTemplate.parse(this.settings.sql, 'source.sql', parameterNames(reading));
    return this.template.render((parameter) => parameterValue(reading, parameter));
  }
}

async function fieldsOf({ db }: Reading, query: string): Promise<FieldDef[]> {
  const { fields } = await peek(db, () => db.result(`select * from ${query} source limit 0`));
  const repeated = fields.find(
    ({ name }, index) => fields.findIndex((other) => other.name === name) !== index,
  );
  if (repeated) {
    throw new BackfillError(
      'schema_mismatch',
      `the source has two columns called ${names([repeated.name])}; give each its own name with AS`,
    );
  }
  return fields;
}

/** A bare constant or NULL in a subquery is text, which INSERT would not turn into a date or a number. */
function valueFor(column: Column, { dataTypeID }: FieldDef): string {
  const value = field('source', column);
  return TEXT_OIDS.includes(dataTypeID) && column.category !== 'S' ? `${value}::${column.type}` : value;
}

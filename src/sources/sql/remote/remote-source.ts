import { copyBetween } from '../../../postgres/copy-between';
import { columnList, field } from '../../../postgres/rows';
import { identifier } from '../../../postgres/sql';
import {
  columnFor,
  type Filled,
  type FillRequest,
  type Reading,
  type Source,
  type SourceColumn,
} from '../../source';
import { insertIntoStage } from '../insert';
import { judge, type Inspection } from '../inspection';
import { seeded } from '../seed';
import type { ResultColumn, SourceQuery } from '../source-query';
import { readRemotely } from './session';

const LANDING = 'pg_temp.backfill_landing';
/** Types with a lower oid are PostgreSQL's own, and the same in every database. */
const FIRST_CUSTOM_OID = 10_000;

/** A query in another PostgreSQL, whose rows are streamed from one COPY into another. */
export class RemoteSource implements Source {
  readonly inDatabase: boolean = false;
  // Private in a way that keeps the password out of any dump of this object.
  readonly #url: string;
  private snapshot: string | undefined;

  constructor(
    private readonly query: SourceQuery,
    private readonly allowNondeterminism: boolean,
    url: string,
  ) {
    this.#url = url;
  }

  fill(request: FillRequest): Promise<Filled> {
    const { snapshot } = this;
    return readRemotely(this.#url, request, { fresh: !snapshot, snapshot }, async (remote) => {
      const result = await this.query.columns(remote);
      const columns = result.map(({ name }) => columnFor(request, name));
      const { query, warnings } = await this.query.render(remote);
      await remote.db.execute('set local max_parallel_workers_per_gather = 0');
      const select = `select ${result.map(sentValue).join(', ')} from ${query} source`;
      const copyInto = (table: string): Promise<number> =>
        seeded(remote, () => copyBetween(remote.db, select, request.db, table));

      const sent = result.map(portable);
      if (sent.every(({ type }, index) => type === columns[index]!.type))
        return { rows: await copyInto(`${request.stage} (${columnList(columns)})`), columns, warnings };
      // COPY would refuse 12.0 for an integer. Landing the rows first converts them as for a local query.
      const definitions = sent.map(({ name, type }) => `${identifier(name)} ${type}`);
      await request.db.execute(`create temp table ${LANDING} (${definitions.join(', ')}) on commit drop`);
      await copyInto(LANDING);
      const rows = await insertIntoStage(request, LANDING, sent, (insert) => request.db.result(insert));
      await request.db.execute(`drop table ${LANDING}`);
      return { rows, columns, warnings };
    });
  }

  async inspect(reading: Reading): Promise<string[]> {
    return judge(await this.examine(reading), this.allowNondeterminism);
  }

  examine(reading: Reading): Promise<Inspection> {
    return readRemotely(this.#url, reading, {}, (remote) => this.query.inspect(remote));
  }

  /** A type that only the other database has becomes text. */
  async describe(reading: Reading): Promise<SourceColumn[]> {
    const result = await readRemotely(this.#url, reading, {}, (remote) => this.query.columns(remote));
    const columns: SourceColumn[] = [];
    for (const { name, type } of result) {
      const isKnown = await reading.db.execute(
        `select from pg_type where oid = to_regtype($1) and typtype <> 'p'`,
        [type],
      );
      columns.push({
        name,
        type: isKnown && !isLocalName(type) ? type : type.endsWith('[]') ? 'text[]' : 'text',
      });
    }
    return columns;
  }

  freeze<T>(reading: Reading, work: () => Promise<T>): Promise<T> {
    return readRemotely(this.#url, reading, { fresh: true }, async ({ db }) => {
      this.snapshot = (await db.row<{ id: string }>('select pg_export_snapshot() as id')).id;
      return work().finally(() => (this.snapshot = undefined));
    });
  }
}

/** The text of `money` follows a server's locale. */
function sentValue(column: ResultColumn): string {
  return field('source', column) + (column.type === 'money' ? '::numeric' : '');
}

/** The type in which the target can take in a column's values unchanged. */
function portable({ name, type, typeId }: ResultColumn): SourceColumn {
  if (type === 'money') return { name, type: 'numeric' };
  return { name, type: typeId >= FIRST_CUSTOM_OID || isLocalName(type) ? 'text' : type };
}

/** Values such as a `regclass` name objects of the database they come from. */
function isLocalName(type: string): boolean {
  return /^(record|void|reg(class|collation|config|dictionary|namespace|oper(ator)?|proc(edure)?|role|type))(\[\])?$/.test(
    type,
  );
}

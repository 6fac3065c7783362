import { readOnly } from '../../postgres/transaction';
import {
  columnFor,
  type Filled,
  type FillRequest,
  type Reading,
  type Source,
  type SourceColumn,
} from '../source';
import { insertIntoStage } from './insert';
import { judge, type Inspection } from './inspection';
import { seeded } from './seed';
import { readOnlyButSequences } from './sequences';
import type { SourceQuery } from './source-query';

/** A query in the target database. Its rows never leave the server. */
export class SqlSource implements Source {
  readonly inDatabase: boolean = true;

  constructor(
    private readonly query: SourceQuery,
    private readonly allowNondeterminism: boolean,
  ) {}

  async fill(request: FillRequest): Promise<Filled> {
    const supplied = await this.query.columns(request);
    const { query, warnings } = await this.query.render(request);
    const run = this.allowNondeterminism ? readOnlyButSequences : readOnly;
    const rows = await insertIntoStage(request, query, supplied, (insert) =>
      seeded(request, () => run(request.db, insert)),
    );
    return { rows, columns: supplied.map(({ name }) => columnFor(request, name)), warnings };
  }

  async inspect(reading: Reading): Promise<string[]> {
    return judge(await this.examine(reading), this.allowNondeterminism);
  }

  examine(reading: Reading): Promise<Inspection> {
    return this.query.inspect(reading);
  }

  describe(reading: Reading): Promise<SourceColumn[]> {
    return this.query.columns(reading);
  }
}

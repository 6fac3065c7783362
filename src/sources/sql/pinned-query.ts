import type { RangeTableSample } from 'libpg-query';
import { builtinName, nodesOf } from '../../postgres/parser';
import type { Reading } from '../source';
import { clockReads, keepNames, replaceWords, wordReads, type Clock, type ClockRead } from './clock';
import { parameterNames, parameterValue } from './parameters';
import { objectionTo } from './probe';
import { insertAt, SqlTemplate, type Edit } from './template';

const INVALID_DATETIME = '22007';

export function clockOf({ now, grid }: Reading): Clock {
  return { now, timeZone: grid.timeZone };
}

/** A user's query, to be given a window's parameters, clock and seed. */
export class PinnedQuery {
  private readonly reads: ClockRead[];

  private constructor(
    readonly template: SqlTemplate,
    private readonly staged: string | undefined,
  ) {
    this.reads = clockReads(template.statement);
  }

  /** `reading.db` is where the query will run. `staged` is the query that `:staged` stands for. */
  static async prepare(
    reading: Reading,
    sql: string,
    subject: string,
    staged?: string,
  ): Promise<PinnedQuery> {
    const allowed = [...(staged ? ['staged'] : []), ...parameterNames(reading)];
    const query = new PinnedQuery(await SqlTemplate.parse(sql, subject, allowed), staged);
    query.reads.push(...(await query.untypedReads(reading)));
    return query;
  }

  /** The query in parentheses, ready to be selected from. */
  render(reading: Reading, edits: readonly Edit[] = []): string {
    const { template, staged } = this;
    const query = template.render(
      (parameter) => (parameter.name === 'staged' ? 'staged' : parameterValue(reading, parameter)),
      [
        ...this.reads.map((read) => read.pin(template, clockOf(reading))),
        ...keepNames(template),
        ...seedSamples(template, reading.seed),
        ...edits,
      ],
    );
    return staged ? `(with staged as not materialized (${staged}) select * from ${query} checked)` : query;
  }

  /**
   * Only the server knows whether the `'today'` of `x < 'today'` is a date or text. It is a date if
   * a meaningless word in its place is refused as one.
   */
  private async untypedReads(reading: Reading): Promise<ClockRead[]> {
    const found: ClockRead[] = [];
    for (const constant of nodesOf(this.template.statement, 'A_Const')) {
      const [read] = wordReads(constant);
      if (!read || this.reads.some(({ location }) => location === read.location)) continue;
      const spoiled = this.render(reading, [replaceWords(this.template, constant, () => 'never')]);
      if ((await objectionTo(reading.db, spoiled)) === INVALID_DATETIME) found.push(read);
    }
    return found;
  }
}

/** TABLESAMPLE draws from a generator that `setseed` does not reach. */
function seedSamples({ statement, tokens }: SqlTemplate, seed: number): Edit[] {
  return nodesOf(statement, 'RangeTableSample')
    .filter((sample) => !sample.repeatable && takesSeed(sample))
    .map(({ location = 0 }) => insertAt(tokens.endOfCall(location), ` repeatable (${seed})`));
}

export function takesSeed({ method }: RangeTableSample): boolean {
  return ['system', 'bernoulli'].includes(builtinName(method));
}

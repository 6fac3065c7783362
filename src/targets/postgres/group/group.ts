import type { Antecedents } from '../../../ledger/antecedents';
import type { PlannedSlot } from '../../../ledger/receipts';
import { boundLiteral, rowsOfAll, windowScope } from '../../../postgres/bounds';
import type { Connection } from '../../../postgres/connection';
import { field, type Scope } from '../../../postgres/rows';
import { plainColumn, type Column } from '../../../postgres/table';
import { NOTE } from '../../../sources/source';
import type { GroupAttempt } from '../../target';
import type { TableJob, TableWork } from '../publish';

/** A window of a group. */
export interface Member extends PlannedSlot, Antecedents {
  work: TableWork;
  /** How many rows it has in the stage. */
  rows: number;
}

/** The column of a group's temporary tables that tells whose a row is. */
export const ORDINAL: Column = plainColumn(NOTE.ordinal, 'int4');

/** Windows of one step that share a transaction. It shrinks as some turn out to be unusual. */
export class Group {
  constructor(
    readonly db: Connection,
    readonly job: TableJob,
    readonly attempt: GroupAttempt,
    public members: Member[],
  ) {}

  get isEmpty(): boolean {
    return this.members.length === 0;
  }

  /** Leaves the others to be loaded singly. */
  async keep(isUsual: (member: Member) => boolean | Promise<boolean>): Promise<void> {
    const kept = [];
    for (const member of this.members) {
      if (await isUsual(member)) kept.push(member);
      else if (this.attempt.stopAtUnusual) break;
    }
    this.members = kept;
  }
}

/** The rows of a group's temporary table that are those of `members`, as SQL to select from. */
export function partOf(table: string, members: readonly Member[]): string {
  return `(select * from ${table} where ${isAmong(NOTE.ordinal, members)})`;
}

export function isAmong(ordinal: string, members: readonly Member[]): string {
  return `${ordinal} = any ('{${members.map((member) => member.ordinal).join(',')}}'::int[])`;
}

export function scopeOf(members: readonly Member[]): Scope {
  return rowsOfAll(
    members[0]!.work.job.grid,
    members.map(({ window }) => window),
  );
}

/** SQL for the ordinal of the window in which the row `alias` lies; NULL if that is none of these. */
export function ordinalOf(members: readonly Member[], alias: string): string {
  const { grid } = members[0]!.work.job;
  const cases = [...new Set(members.map(({ window }) => window.key))].map((key) => {
    const hasKey = windowScope(grid, { label: '', key, span: null });
    const own = members.filter(({ window }) => window.key === key);
    return `when ${hasKey(alias)} then ${own[0]!.window.span ? ordinalBySpan(own, alias) : own[0]!.ordinal}`;
  });
  return `case ${cases.join(' ')} end`;
}

/** A binary search among the bounds, where a test of each window would cost a row a hundred comparisons. */
function ordinalBySpan(members: readonly Member[], alias: string): string {
  const { grid, boundType } = members[0]!.work.job;
  // The ordinal that holds from each bound on.
  const from = new Map<bigint, number | null>(members.map(({ window }) => [window.span!.hi, null]));
  for (const { window, ordinal } of members) from.set(window.span!.lo, ordinal);
  const bounds = [...from.keys()].sort((a, b) => Number(a - b));
  const ordinals = `'{${bounds.map((bound) => from.get(bound) ?? 'null').join(',')}}'::int[]`;
  const thresholds = `array[${bounds.map((bound) => boundLiteral(grid.axis!, bound)).join(',')}]::${boundType}[]`;
  return `(${ordinals})[width_bucket(${field(alias, { name: grid.column! })}::${boundType}, ${thresholds})]`;
}

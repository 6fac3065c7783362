import { isChange, NO_CHANGE, type Change } from '../../../ledger/receipts';
import { undoLogOf, type UndoLog } from '../../../ledger/undo-data';
import { columnList, digestAggregate, rowsInDigest } from '../../../postgres/rows';
import { storedColumns, type Column } from '../../../postgres/table';
import { NOTE } from '../../../sources/source';
import { namedKey } from '../../../stage/job';
import type { Stage } from '../../../stage/stage';
import { sum } from '../../../sum';
import { stampOf } from '../publish';
import { inPlace, type Statement } from '../write/arrangements';
import { COUNT_PAIRS, isOld, keptChanging, type Changes, type RowCounts, type Write } from '../write/changes';
import { differences, pairingKey } from '../write/diff';
import { isAmong, ORDINAL, ordinalOf, partOf, scopeOf, type Group, type Member } from './group';

/** The planner cannot know how many rows a group has, and may scan one side of a join for each row of the other. */
const NO_LOOPS = 'set local enable_nestloop = off';
const LOOPS = 'set local enable_nestloop to default';

type Counted = Pick<Statement, 'sql' | 'rows'>;

interface Digest {
  ordinal: number;
  digest: string;
}

/** How the table differs from the stage, in all the windows of a group. Call it behind the fence. */
export class GroupRewrite {
  private readonly key: Column[];
  /** A temporary table like `Write.pairs`, with the ordinal of each row's window. */
  private readonly pairs: string;
  private counts = new Map<number, RowCounts>();

  constructor(
    private readonly group: Group,
    private readonly stage: Stage,
  ) {
    this.key = pairingKey({ table: group.job.table, stage, key: namedKey(group.job) });
    this.pairs = group.db.temporary('changes');
  }

  async compare(): Promise<void> {
    const { group, stage, key, pairs } = this;
    const { db, job, members } = group;
    const sides = {
      db,
      table: { ...job.table, sql: 'backfill_present' },
      scope: () => 'true',
      stage: { ...stage, sql: 'backfill_staged' },
    };
    // Rows of two windows are never equal, but they may have one key.
    const [, , , counted] = await db.batch([
      NO_LOOPS,
      `create temp table ${pairs} on commit drop as
       with backfill_present as materialized (
         select t.tableoid, t.ctid, ${columnList(stage.columns, 't')}, ${ordinalOf(members, 't')} as ${NOTE.ordinal}
         from ${job.table.sql} t where ${scopeOf(members)('t')}),
       backfill_staged as materialized (select ctid, * from ${stage.sql} where ${isAmong(NOTE.ordinal, members)})
       select p.*, coalesce(s.${NOTE.ordinal}, t.${NOTE.ordinal}) as ${NOTE.ordinal}
       from (${differences(sides, key.length > 0 ? [...key, ORDINAL] : [])}) p
       left join backfill_staged s on s.ctid = new_tid left join backfill_present t on t.tableoid = rel and t.ctid = old_tid`,
      LOOPS,
      `select ${NOTE.ordinal} as ordinal, ${COUNT_PAIRS} from ${pairs} group by 1`,
    ]);
    const rows = counted!.rows as (RowCounts & { ordinal: number })[];
    this.counts = new Map(rows.map(({ ordinal, ...counts }) => [ordinal, counts]));
  }

  /** How many rows the table has in the window. */
  present(member: Member): number {
    const { added, removed } = this.countsOf(member);
    return member.rows - added + removed;
  }

  /** Writes what differs in the windows that are still the group's, and returns what that did to each. */
  async apply(ordered: boolean): Promise<Change[]> {
    const { job, members } = this.group;
    const changing = members.filter((member) => isChange(this.countsOf(member)));
    const digests = changing.length === 0 ? [] : await this.write(changing, ordered);
    return members.map((member) => {
      const counts = this.countsOf(member);
      const log = this.log(member.ordinal);
      if (!log || !isChange(counts)) return counts;
      const digest = digests.find(({ ordinal }) => ordinal === member.ordinal)?.digest ?? '0:0';
      if (rowsInDigest(digest) !== member.rows) throw keptChanging(job.table);
      return { ...counts, undo: log.record({ whole: this.present(member) === 0, digest }) };
    });
  }

  /** One round trip. A row that has changed since the comparison spoils a count, and so ends the group. */
  private async write(members: readonly Member[], ordered: boolean): Promise<Digest[]> {
    const { db, job } = this.group;
    const parts = ordered ? members.map((member) => [member]) : [members];
    const statements = [...this.lockAndSave(members), ...parts.flatMap((part) => this.statementsFor(part))];
    const digesting = this.digesting(members);
    const results = await db.batch([NO_LOOPS, ...statements.map(({ sql }) => sql), LOOPS, ...digesting]);
    const affected = results
      .slice(1)
      .map(({ command, rows, rowCount }) =>
        command === 'SELECT' ? (rows[0] as { rows: number } | undefined)?.rows : rowCount,
      );
    if (statements.some(({ rows }, index) => affected[index] !== rows)) throw keptChanging(job.table);
    return results.at(-1)!.rows as Digest[];
  }

  private countsOf({ ordinal }: Member): RowCounts {
    return this.counts.get(ordinal) ?? NO_CHANGE;
  }

  private log(ordinal: number | string): UndoLog | undefined {
    const { job, members } = this.group;
    return undoLogOf({ step: members[0]!.step, ordinal }, storedColumns(job.table))?.keyedBy(this.key);
  }

  private writeOf(members: readonly Member[]): { write: Write; changes: Changes } {
    const { db, job } = this.group;
    const { stage, key } = this;
    const total = (field: keyof RowCounts): number => sum(members, (member) => this.countsOf(member)[field]);
    // No trigger goes by the SET list here, so a key that has spellings is always in it.
    const updated = stage.columns.filter((column) => !key.includes(column) || !column.exactEquality);
    const pairs = partOf(this.pairs, members);
    const stamp = stampOf({ job, slot: members[0]! });
    return {
      write: {
        db,
        table: job.table,
        reactions: job.reactions,
        stage,
        scope: scopeOf(members),
        pairs,
        updated,
        stamp,
      },
      changes: {
        sql: pairs,
        updated,
        added: total('added'),
        changed: total('changed'),
        removed: total('removed'),
      },
    };
  }

  /** Locks the rows that go, and saves them for an undo. */
  private lockAndSave(members: readonly Member[]): Counted[] {
    const { write, changes } = this.writeOf(members);
    const { table } = write;
    const rows = changes.changed + changes.removed;
    const save = this.log(NOTE.ordinal)?.removed('backfill_old t');
    const sql = `with backfill_old as materialized (
        select t.ctid = c.old_tid as backfill_same, c.${NOTE.ordinal}, ${columnList(storedColumns(table), 't')}
        from ${table.sql} t, ${changes.sql} c where ${isOld(write)} for no key update of t)${save ? `, saved as (${save})` : ''}
      select count(*)::float8 as rows from backfill_old where backfill_same`;
    return rows === 0 ? [] : [{ sql, rows }];
  }

  /** A window that was empty needs no undo entries: it is enough to know that every row came with this write. */
  private statementsFor(members: readonly Member[]): Counted[] {
    const { write, changes } = this.writeOf(members);
    const filled = members.filter((member) => this.present(member) > 0);
    const log = filled.length > 0 && this.log(NOTE.ordinal);
    return inPlace(write, changes).map((statement) => {
      if (!log || statement.verb === 'delete') return statement;
      const sql = `with written as (${statement.sql} returning ${ordinalOf(filled, 't')} as ${NOTE.ordinal}, ${columnList(log.columns, 't')}),
        saved as (${log.added(`written t where ${NOTE.ordinal} is not null`)}) select count(*)::float8 as rows from written`;
      return { ...statement, sql };
    });
  }

  /** The query for each window's digest, where the step keeps undo data. */
  private digesting(members: readonly Member[]): string[] {
    const { columns } = this.log(NOTE.ordinal) ?? {};
    if (!columns) return [];
    const rows = `select ${ordinalOf(members, 't')} as ${NOTE.ordinal}, ${columnList(columns, 't')}
      from ${this.group.job.table.sql} t where ${scopeOf(members)('t')}`;
    return [
      `select ${NOTE.ordinal} as ordinal, ${digestAggregate(columns)} as digest from (${rows}) t group by 1`,
    ];
  }
}

import { isChange, NO_CHANGE, type Change } from '../../../ledger/receipts';
import { undoLogOf, type UndoLog } from '../../../ledger/undo-data';
import { columnList, digestOfRows, rowsInDigest } from '../../../postgres/rows';
import { storedColumns, type Column } from '../../../postgres/table';
import { NOTE } from '../../../sources/source';
import { namedKey } from '../../../stage/job';
import type { Stage } from '../../../stage/stage';
import { sum } from '../../../sum';
import { inPlace, type Statement } from '../write/arrangements';
import { COUNT_PAIRS, isOld, keptChanging, type Changes, type RowCounts, type Write } from '../write/changes';
import { differences, pairingKey } from '../write/diff';
import { isAmong, ORDINAL, ordinalOf, partOf, scopeOf, type Group, type Member } from './group';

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
    const [, , counted] = await db.batch([
      // Each join here is of two small sets. The planner cannot know their sizes, and would loop over one for each row of the other.
      'set local enable_nestloop = off',
      `create temp table ${pairs} on commit drop as
       with backfill_present as materialized (
         select t.tableoid, t.ctid, ${columnList(stage.columns, 't')}, ${ordinalOf(members, 't')} as ${NOTE.ordinal}
         from ${job.table.sql} t where ${scopeOf(members)('t')}),
       backfill_staged as materialized (select ctid, * from ${stage.sql} where ${isAmong(NOTE.ordinal, members)})
       select p.*, coalesce(s.${NOTE.ordinal}, t.${NOTE.ordinal}) as ${NOTE.ordinal}
       from (${differences(sides, key.length > 0 ? [...key, ORDINAL] : [])}) p
       left join backfill_staged s on s.ctid = new_tid left join backfill_present t on t.tableoid = rel and t.ctid = old_tid`,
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
    const { db, job, members } = this.group;
    const changing = members.filter((member) => isChange(this.countsOf(member)));
    const parts = changing.length === 0 ? [] : ordered ? changing.map((member) => [member]) : [changing];
    await this.lockAndSave(changing);
    const statements = parts.flatMap((part) => this.statementsFor(part));
    const results = await db.batch(statements.map(({ sql }) => sql));
    const affected = results.map(({ command, rows, rowCount }) =>
      command === 'SELECT' ? (rows[0] as { rows: number }).rows : rowCount,
    );
    if (statements.some(({ rows }, index) => affected[index] !== rows)) throw keptChanging(job.table);
    const digests = await this.digest(changing);
    await db.execute('set local enable_nestloop to default');
    return members.map((member) => {
      const digest = digests.get(member.ordinal);
      const undo =
        digest === undefined
          ? undefined
          : this.log(member.ordinal)?.record({ whole: this.present(member) === 0, digest });
      return { ...this.countsOf(member), undo };
    });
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
    const stamp = job.loadIdColumn && { column: job.loadIdColumn, loadId: members[0]!.step.loadId };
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

  /** Locks the rows that go, and saves them for an undo. One that has changed since the comparison ends the group. */
  private async lockAndSave(members: readonly Member[]): Promise<void> {
    if (members.length === 0) return;
    const { write, changes } = this.writeOf(members);
    const { db, table } = write;
    if (changes.changed + changes.removed === 0) return;
    const save = this.log(NOTE.ordinal)?.removed('backfill_old t');
    const { locked } = await db.row<{ locked: number }>(
      `with backfill_old as materialized (
         select t.ctid = c.old_tid as backfill_same, c.${NOTE.ordinal}, ${columnList(storedColumns(table), 't')}
         from ${table.sql} t, ${changes.sql} c where ${isOld(write)} for no key update of t)${save ? `, saved as (${save})` : ''}
       select count(*)::float8 as locked from backfill_old where backfill_same`,
    );
    if (locked !== changes.changed + changes.removed) throw keptChanging(table);
  }

  /** A window that was empty needs no undo entries: it is enough to know that every row came with this write. */
  private statementsFor(members: readonly Member[]): Statement[] {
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

  /** The digest of each window as it is now, where the step keeps undo data. */
  private async digest(members: readonly Member[]): Promise<Map<number, string>> {
    const { db, job } = this.group;
    const log = members.length > 0 && this.log(NOTE.ordinal);
    if (!log) return new Map();
    const rows = `(select ${ordinalOf(members, 't')} as ${NOTE.ordinal}, ${columnList(log.columns, 't')} from ${job.table.sql} t where ${scopeOf(members)('t')}) t`;
    const found = await db.rows<{ ordinal: number; digest: string }>(
      digestOfRows(`${rows} group by ${NOTE.ordinal}`, log.columns).replace(
        'select',
        `select ${NOTE.ordinal} as ordinal,`,
      ),
    );
    return new Map(
      members.map((member) => {
        const digest = found.find(({ ordinal }) => ordinal === member.ordinal)?.digest ?? '0:0';
        if (rowsInDigest(digest) !== member.rows) throw keptChanging(job.table);
        return [member.ordinal, digest];
      }),
    );
  }
}

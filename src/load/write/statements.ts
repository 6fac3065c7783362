import { columnList, field } from '../../postgres/rows';
import { identifier, literal } from '../../postgres/sql';
import { storedColumns, type Column } from '../../postgres/table';
import { isOld, type Changes, type Stamp, type Write } from './changes';
import { placesIn, type Image } from './image';

export function stampOf(load: { loadIdColumn: Column | null; step: { loadId: string } }): Stamp | null {
  return load.loadIdColumn && { column: load.loadIdColumn, loadId: load.step.loadId };
}

/** The two halves of an INSERT of staged rows called `s`. A source may supply an identity column. */
export function insertion(columns: readonly Column[], stamp: Stamp | null): { into: string; values: string } {
  return {
    into: `(${columnList(stamp ? [...columns, stamp.column] : columns)}) overriding system value`,
    values: columnList(columns, 's') + (stamp ? `, ${literal(stamp.loadId)}` : ''),
  };
}

export interface Statement {
  verb: 'delete' | 'update' | 'insert';
  /** It calls the table `t`. */
  sql: string;
  /** How many rows it must report. */
  rows: number;
}

/** The plain way to make `changes`. Deletes go first, since they free unique values. */
export function inPlace(write: Write, changes: Changes): Statement[] {
  const { table, stage, updated, stamp } = write;
  const set = [
    ...updated.map((column) => `${identifier(column.name)} = ${field('s', column)}`),
    ...(stamp ? [`${identifier(stamp.column.name)} = ${literal(stamp.loadId)}`] : []),
  ];
  const { into, values } = insertion(stage.columns, stamp);
  const statements: Statement[] = [
    {
      verb: 'delete',
      sql: `delete from ${table.sql} t using ${changes.sql} c where ${isOld(write)} and c.new_tid is null`,
      rows: changes.removed,
    },
    {
      verb: 'update',
      sql: `update ${table.sql} t set ${set.join(', ')} from ${changes.sql} c join ${stage.sql} s on s.ctid = c.new_tid where ${isOld(write)}`,
      rows: changes.changed,
    },
    {
      verb: 'insert',
      sql: `insert into ${table.sql} as t ${into} select ${values} from ${stage.sql} s
        ${changes.added === stage.rows ? '' : `where s.ctid in (select new_tid from ${changes.sql} c where old_tid is null)`}`,
      rows: changes.added,
    },
  ];
  return statements.filter(({ rows }) => rows > 0);
}

/** Deletes the rows of `image`, and inserts those that stay again, with every value that no change replaces. */
export function byReinserting(write: Write, changes: Changes, image: Image): Statement[] {
  const { table, stage, updated, stamp, scope } = write;
  const columns = storedColumns(table);
  const values = columns.map((column) => {
    const [old, isStamp] = [field('i', column), column === stamp?.column];
    if (!isStamp && !updated.includes(column)) return old;
    const fresh = isStamp ? literal(stamp!.loadId) : field('s', column);
    return `case when c.new_tid is null then ${old} else ${fresh} end`;
  });
  return [
    {
      verb: 'delete',
      sql: `delete from ${table.sql} t where ${scope('t')} and (t.tableoid, t.ctid) in (${placesIn(image)})`,
      rows: image.rows,
    },
    {
      verb: 'insert',
      sql: `insert into ${table.sql} (${columnList(columns)}) overriding system value select ${values.join(', ')} from ${image.sql} i
        left join ${changes.sql} c on (c.rel, c.old_tid) = (backfill_rel, backfill_tid) left join ${stage.sql} s on s.ctid = c.new_tid
        where c.old_tid is null or c.new_tid is not null`,
      rows: image.rows - changes.removed,
    },
    ...inPlace(write, changes).filter(({ verb }) => verb === 'insert'),
  ];
}

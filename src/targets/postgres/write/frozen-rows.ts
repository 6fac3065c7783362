import type { Connection } from '../../../postgres/connection';
import { mayAlterWrites } from '../../../postgres/reactions';
import { columnList, columnNames, digestRows, sampleRows, type Scope } from '../../../postgres/rows';
import { storedColumns, type Table } from '../../../postgres/table';
import { peek } from '../../../postgres/transaction';
import type { Frozen } from '../../frozen';
import { isOld, writtenRows, type Writing } from './changes';

/** It goes with the connection rather than with each write's arguments, so that no mode can leave it out. */
const inForce = new WeakMap<Connection, Frozen>();

/** Runs a publish's writes with these rows out of their reach. */
export async function guarding<T>(db: Connection, frozen: Frozen, work: () => Promise<T>): Promise<T> {
  if (frozen.pipelines.length > 0) inForce.set(db, frozen);
  try {
    return await work();
  } finally {
    inForce.delete(db);
  }
}

/** Has `work` make the changes of `write`, unless one takes a row from a frozen period or puts one there. */
export async function sparingFrozenRows<T>(write: Writing, work: () => Promise<T>): Promise<T> {
  const { db, table, reactions, stage, changes, region } = write;
  const frozen = inForce.get(db);
  if (!frozen) return work();
  const isFrozen = frozen.rowsIn(table);
  await refuseFrozenRows(db, table, `from ${table.sql} t, ${changes.sql} c where ${isOld(write)}`);
  if (mayAlterWrites(reactions) || !frozen.goesBy(columnNames(stage.columns)))
    return keepingFrozenRows(db, table, region, work);
  const detail = await sampleRows(
    db,
    `select ${columnList(stage.columns, 's')} from ${writtenRows(write, changes)} s where ${isFrozen('s')}`,
  );
  if (detail) throw frozen.refusal(`this would put rows into ${table.name}`, detail);
  return work();
}

/** Fails if any of the table's rows `t` that a write wants is frozen. `from` is a FROM with its WHERE. */
export async function refuseFrozenRows(db: Connection, table: Table, from: string): Promise<void> {
  const frozen = inForce.get(db);
  const detail = frozen && (await sampleRows(db, `select t.* ${from} and ${frozen.rowsIn(table)('t')}`));
  if (detail) throw frozen.refusal(`this would change, move or remove rows of ${table.name}`, detail);
}

/** For a write whose rows do not tell beforehand where they land: fails if the frozen rows in `region` differ after it. */
export async function keepingFrozenRows<T>(
  db: Connection,
  table: Table,
  region: Scope,
  work: () => Promise<T>,
): Promise<T> {
  const frozen = inForce.get(db);
  if (!frozen) return work();
  const isFrozen = frozen.rowsIn(table);
  const digest = (): Promise<string> =>
    digestRows(db, table.sql, (alias) => `${region(alias)} and ${isFrozen(alias)}`, storedColumns(table));
  // A lock that stayed on the table would be in the way of other windows' swaps.
  const before = await peek(db, digest);
  const result = await work();
  if ((await digest()) !== before) throw frozen.refusal(`this would change rows of ${table.name}`);
  return result;
}

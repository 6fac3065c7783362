import { isDeepStrictEqual } from 'node:util';
import { contended } from '../../ledger/fence';
import type { Change } from '../../ledger/receipts';
import { retainedName } from '../../ledger/undo-data';
import { readPartitionTree, type Partition } from '../../postgres/partition-tree';
import { makePrivate } from '../../postgres/privileges';
import { countRows, digestRows } from '../../postgres/rows';
import { identifier } from '../../postgres/sql';
import { storedColumns } from '../../postgres/table';
import { namedKey, undoLogOf, type Load } from '../job';
import { freeName } from '../partitions';
import { readBlueprint, replicaObstacle } from './blueprint';
import { BOUNDS_CHECK, type Built } from './build';
import { findSite } from './site';

/** Puts the built partition in the window's place. Call it inside a publish, under a short lock timeout. */
export async function exchange(load: Load, built: Built): Promise<Change> {
  const { db, table } = load;
  const { parent, leaf, bound, label } = built.site;
  await lockSite(load, built);
  const partition = leaf ? await retire(load, parent, leaf) : undefined;
  const schema = (leaf ?? parent).schema;
  const relation = leaf?.relation ?? (await freeName(db, schema, parent.relation, label));
  const sql = identifier(schema, relation);
  const { indexes, owner, grants } = built.blueprint;
  await db.batch([
    `alter table ${built.sql} set schema ${identifier(schema)}`,
    `alter table ${identifier(schema, built.relation)} rename to ${identifier(relation)}`,
  ]);
  for (const [index, { name }] of indexes.entries()) {
    const final = leaf ? name : await freeName(db, schema, relation, name.replace(`${parent.relation}_`, ''));
    await db.execute(
      `alter index ${identifier(schema, `${built.relation}_${index}`)} rename to ${identifier(final)}`,
    );
  }
  await db.batch([
    `alter table ${sql} owner to ${owner}`,
    ...grants.map(([privilege, grantee]) => `grant ${privilege} on ${sql} to ${grantee}`),
    `alter table ${parent.sql} attach partition ${sql} ${bound}`,
    `alter table ${sql} drop constraint ${BOUNDS_CHECK}`,
  ]);
  const log = undoLogOf(load, storedColumns(table));
  const undo = log?.keyedBy(namedKey(load)).record({ whole: true, partition, digest: built.digest! });
  return { added: built.rows, changed: 0, removed: built.present, undo };
}

/** Locks the parent before its partitions, as readers do, and makes sure that the plan still holds. */
async function lockSite(load: Load, { site, blueprint, present, carriedFrom }: Built): Promise<void> {
  const { db, table, scope } = load;
  if (carriedFrom !== null) {
    await db.execute(`lock table ${site.holder!.sql} in share mode`);
    const now = await digestRows(db, site.holder!.sql, scope, storedColumns(table));
    if (now !== carriedFrom)
      throw contended(`rows of ${table.name} kept changing while their partition was built`);
  }
  // Attaching where nothing was holds up no reader.
  await db.execute(
    `lock table only ${site.parent.sql} in ${site.holder ? 'access' : 'share update'} exclusive mode`,
  );
  const current = findSite(load, await readPartitionTree(db, table));
  const unmoved = typeof current !== 'string' && current.holder?.oid === site.holder?.oid;
  const strays = present === 0 && site.holder ? await countRows(db, site.holder.sql, scope) : 0;
  if (
    !unmoved ||
    strays > 0 ||
    (present > 0 && (await replicaObstacle(db))) ||
    !isDeepStrictEqual(await readBlueprint(db, site), blueprint)
  ) {
    throw contended(`${table.name} kept changing while a partition was built`);
  }
}

/** Detaches the old partition, and keeps its bare rows for an undo. Returns the name they are kept under. */
async function retire(
  { db, step, ordinal }: Load,
  parent: Partition,
  leaf: Partition,
): Promise<string | undefined> {
  await db.execute(`alter table ${parent.sql} detach partition ${leaf.sql}`);
  if (step.undoForMs === 0) {
    await db.execute(`drop table ${leaf.sql}`);
    return undefined;
  }
  // Its foreign keys would block deletes elsewhere, its defaults a DROP TABLE, and its index names ours.
  const strip = await db.rows<{ statement: string }>(
    `select format('alter table %s drop constraint if exists %I', $2::text, conname) as statement
       from pg_constraint where conrelid = $1 and contype <> 'n' and conparentid = 0
     union all select format('drop index if exists %s', indexrelid::regclass) from pg_index where indrelid = $1
     union all select format('alter table %s alter %I drop %s', $2::text, attname, case attgenerated when 's' then 'expression' else 'default' end)
       from pg_attribute where attrelid = $1 and atthasdef and attgenerated in ('', 's')`,
    [leaf.oid, leaf.sql],
  );
  const name = retainedName(step, ordinal);
  await makePrivate(db, leaf.sql);
  await db.batch([
    ...strip.map(({ statement }) => statement),
    `alter table ${leaf.sql} rename to ${identifier(name)}`,
    `alter table ${identifier(leaf.schema, name)} set schema _backfill`,
  ]);
  return name;
}

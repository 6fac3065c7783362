import type { Connection } from './connection';
import { identifier } from './sql';

/**
 * Takes from a new table whatever default privileges gave it, so that only its owner can use it.
 * A partition keeps those that its `parent` grants too, unless policies guard the parent's rows.
 */
export async function makePrivate(
  db: Connection,
  table: string,
  parent: number | null = null,
): Promise<void> {
  const grants = await db.rows<{ privilege: string; role: string }>(
    `select privilege_type as privilege, case when grantee = 0 then 'public' else grantee::regrole::text end as role
     from pg_class, aclexplode(relacl) own where oid = $1::regclass and grantee <> relowner
       and not exists (select from pg_class p, aclexplode(p.relacl) given where p.oid = $2 and not p.relrowsecurity
         and (given.grantee, given.privilege_type) = (own.grantee, own.privilege_type) and given.is_grantable >= own.is_grantable)`,
    [table, parent],
  );
  await db.batch(grants.map(({ privilege, role }) => `revoke ${privilege} on ${table} from ${role} cascade`));
}

/** SQL: whether this role may act as the owner of the `pg_class` row `alias`, and hand it a new table in its schema. */
export function actsAsOwner(alias: string): string {
  const become = `case when current_setting('server_version_num')::int < 160000 then 'member' else 'set' end`;
  return `(pg_has_role(${alias}.relowner, 'usage') and pg_has_role(${alias}.relowner, ${become})
    and has_schema_privilege(${alias}.relnamespace, 'create')
    and (current_setting('is_superuser') = 'on' or has_schema_privilege(${alias}.relowner, ${alias}.relnamespace, 'create')))`;
}

/** Copies rows into a new private table of the ledger's schema, and returns its name as SQL and their number. */
export async function privateCopy(
  db: Connection,
  from: string,
  name: string,
  persistence: 'logged' | 'unlogged' = 'logged',
): Promise<{ sql: string; rows: number }> {
  const sql = identifier('_backfill', name);
  const rows = await db.execute(
    `create ${persistence === 'unlogged' ? persistence : ''} table ${sql} with (autovacuum_enabled = off) as table ${from}`,
  );
  await makePrivate(db, sql);
  return { sql, rows };
}

import type { Connection } from './connection';

/** Takes from a new table whatever default privileges gave it, so that only its owner can read it. */
export async function makePrivate(db: Connection, table: string): Promise<void> {
  const grantees = await db.rows<{ role: string }>(
    `select distinct case when grantee = 0 then 'public' else grantee::regrole::text end as role
     from pg_class, aclexplode(relacl) where oid = $1::regclass and grantee <> relowner`,
    [table],
  );
  await db.batch(grantees.map(({ role }) => `revoke all on ${table} from ${role} cascade`));
}

import type { Work } from '../../load/job';
import type { Connection } from '../../postgres/connection';
import { fault, warning, type Finding } from './finding';

const NEEDED = {
  overwrite: ['select', 'insert', 'update', 'delete'],
  upsert: ['select', 'insert', 'update'],
  update: ['select', 'update'],
  append: ['select', 'insert'],
};

interface Server {
  role: string;
  database: string;
  readOnly: boolean;
  mayStage: boolean;
  /** Null where there is no schema `_backfill` yet. */
  ledgerOwner: string | null;
  mayUseLedger: boolean;
  publications: string | null;
}

const SERVER = `
  select quote_ident(current_user) as role, quote_ident(current_database()) as database,
    current_setting('transaction_read_only') = 'on' as "readOnly",
    has_database_privilege(current_database(), 'temp') as "mayStage",
    coalesce(c.relowner, n.nspowner)::regrole::text as "ledgerOwner",
    case when n.oid is null then has_database_privilege(current_database(), 'create')
      else has_schema_privilege(n.oid, 'usage') and has_schema_privilege(n.oid, 'create')
        and coalesce(has_table_privilege(c.oid, 'insert'), true) end as "mayUseLedger",
    (select string_agg(quote_ident(pubname), ', ') from pg_publication where puballtables) as publications
  from (select) one left join pg_namespace n on nspname = '_backfill'
    left join pg_class c on c.relnamespace = n.oid and c.relname = 'runs'`;

/** Whether this role can keep a ledger and stage rows here. */
export async function checkServer(db: Connection): Promise<Finding[]> {
  const { role, database, readOnly, mayStage, ledgerOwner, mayUseLedger, publications } =
    await db.row<Server>(SERVER);
  const findings = [
    readOnly && fault('this connection is read-only; connect to the primary, as a role that may write'),
    !mayStage &&
      fault(`rows are staged in temporary tables; grant temporary on database ${database} to ${role}`),
    !mayUseLedger &&
      fault(
        ledgerOwner === null
          ? `this role cannot create the ledger; have an administrator run: create schema _backfill authorization ${role}`
          : `this role cannot write the ledger, schema _backfill; connect as its owner ${ledgerOwner}, or as a member of that role`,
      ),
    publications !== null &&
      warning(
        `a publication FOR ALL TABLES (${publications}) takes in the schema _backfill, and a subscriber stops at a table that it lacks; publish FOR TABLES IN SCHEMA instead`,
      ),
  ];
  return findings.filter((finding) => finding !== false);
}

export async function checkTablePrivileges({ db, table, pipeline }: Work): Promise<Finding[]> {
  const { role, lacking, filtered, mayPartition } = await db.row<{
    role: string;
    lacking: string | null;
    filtered: boolean;
    mayPartition: boolean;
  }>(
    `select quote_ident(current_user) as role, row_security_active(oid) as filtered,
       (select string_agg(privilege, ', ') from unnest($2::text[]) privilege where not has_table_privilege(c.oid, privilege)) as lacking,
       pg_has_role(relowner, 'usage') and has_schema_privilege(relnamespace, 'create') as "mayPartition"
     from pg_class c where oid = $1`,
    [table.oid, NEEDED[pipeline.target.mode]],
  );
  const findings = [
    lacking !== null &&
      fault(`this role lacks privileges on the table; grant ${lacking} on ${table.name} to ${role}`),
    filtered &&
      fault(
        `row-level security hides rows of ${table.name} from this role, so windows would fail; give it BYPASSRLS`,
      ),
    table.partitioned &&
      !mayPartition &&
      warning(
        `this role cannot create or swap partitions of ${table.name}; create them ahead, or make it the owner, with CREATE on the schema`,
      ),
  ];
  return findings.filter((finding) => finding !== false);
}

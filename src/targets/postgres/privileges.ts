import { verbsOf } from '../../config/modes';
import type { Connection } from '../../postgres/connection';
import { actsAsOwner } from '../../postgres/privileges';
import { identifier } from '../../postgres/sql';
import { readingOf } from '../../stage/job';
import { names } from '../../text';
import { fault, probe, warning, type Finding } from '../findings';
import type { TableWork } from './publish';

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
export async function probeServer(db: Connection): Promise<Finding[]> {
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

export async function probeTablePrivileges({ db, job }: TableWork): Promise<Finding[]> {
  const { table, pipeline } = job;
  const { mode, target } = job.pipeline;
  const run: string[] = ['select', ...verbsOf(mode)];
  // An undo locks the rows that it finds, and deletes those that the run inserted.
  const undo = target.undoFor > 0 ? ['update', ...(mode.inserts ? ['delete'] : [])] : [];
  const { role, lacking, filtered, mayPartition } = await db.row<{
    role: string;
    lacking: string[];
    filtered: boolean;
    mayPartition: boolean;
  }>(
    `select quote_ident(current_user) as role, row_security_active(oid) as filtered, ${actsAsOwner('c')} as "mayPartition",
       to_json(array(select privilege from unnest($2::text[]) privilege where not has_table_privilege(c.oid, privilege))) as lacking
     from pg_class c where oid = $1`,
    [table.oid, [...new Set([...run, ...undo])]],
  );
  const grant = `grant ${lacking.join(', ')} on ${table.name} to ${role}`;
  const findings = [
    lacking.length > 0 &&
      (lacking.some((privilege) => run.includes(privilege))
        ? fault(`this role lacks privileges on the table; ${grant}`)
        : warning(`this role can load the table, but could not undo a run; ${grant}`)),
    filtered &&
      fault(
        `row-level security hides rows of ${table.name} from this role, so windows would fail; give it BYPASSRLS`,
      ),
    table.partitioned &&
      !mayPartition &&
      warning(
        `this role cannot create or swap partitions of ${table.name}; create them ahead, or make it the owner, or a member that may SET ROLE to the owner, with CREATE on the schema for both`,
      ),
  ];
  return findings.filter((finding) => finding !== false);
}

/** Before a row goes or its key changes, a run or an undo looks for the children that would follow it. */
export async function probeChildPrivileges({ db, job }: TableWork): Promise<Finding[]> {
  const { inserts, updates, removes } = job.pipeline.mode;
  const findings: Finding[] = [];
  for (const { name, child, columns, onDelete, onUpdate } of job.reactions.references) {
    const byRun = (onDelete && removes) || (onUpdate === 'resets' && updates);
    if (!byRun && !(onDelete && inserts)) continue;
    const list = columns.map((column) => identifier(column.child)).join(', ');
    const refusals = await probe(
      db,
      async () => (await db.execute(`select ctid, ${list} from ${child} limit 0`), []),
    );
    if (refusals.length === 0) continue;
    const { role } = await db.row<{ role: string }>('select quote_ident(current_user) as role');
    const message = `${byRun ? 'a run' : 'an undo'} must read all of ${child}, whose foreign key ${name} follows changes of ${job.table.name}; grant select on ${child} to ${role}, and BYPASSRLS if it has policies`;
    findings.push(byRun ? fault(message) : warning(message));
  }
  return findings;
}

export async function probeSequencePrivileges(work: TableWork): Promise<Finding[]> {
  const { db, job } = work;
  if (!job.pipeline.mode.inserts || job.reactions.counters.length === 0) return [];
  const supplied = (await job.source.describe?.({ ...readingOf(work), anyKey: true }))?.map(
    ({ name }) => name,
  );
  const { role } = await db.row<{ role: string }>('select quote_ident(current_user) as role');
  return job.reactions.counters.flatMap(({ column, sequence, mayDraw, mayMove }) => {
    const isSupplied = supplied?.includes(column);
    const draws = `new rows draw ${names([column])} from a sequence${supplied ? '' : ', unless the source supplies it'}; grant usage on sequence ${sequence} to ${role}`;
    const moves = `a run cannot move the sequence of ${names([column])} past the ids that ${supplied ? 'it loads' : 'the source may supply'}, so a plain INSERT may meet one of them; grant update on sequence ${sequence} to ${role}`;
    if (!mayDraw && !isSupplied) return supplied ? fault(draws) : warning(draws);
    return !mayMove && isSupplied !== false ? warning(moves) : [];
  });
}

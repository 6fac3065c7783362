import { contended } from '../ledger/fence';
import type { Connection } from '../postgres/connection';
import { privateCopy } from '../postgres/privileges';
import { identifier } from '../postgres/sql';
import { STAGING_SETTINGS, type StagedRows } from './stage';

/** Copies of a transaction's temporary tables, which outlast it so that the source need not be read again. */
export interface Parked {
  tables: { temporary: string; copy: string; rows: number }[];
  /** The connection's count of temporary names. */
  temporaries: number;
}

/** Parks the stage and all that goes with it, such as its bad rows, under names that begin with `stem`. */
export async function parkStage(db: Connection, stem: string): Promise<Parked> {
  const found = await db.rows<{ name: string }>(
    `select relname as name from pg_class
     where relnamespace = pg_my_temp_schema() and relkind = 'r' and relname ~ '^backfill_[a-z_]+_[0-9]+$'`,
  );
  const tables: Parked['tables'] = [];
  for (const [index, { name }] of found.entries()) {
    const temporary = identifier('pg_temp', name);
    const { sql: copy, rows } = await privateCopy(db, temporary, `${stem}_parked${index}`, 'unlogged');
    tables.push({ temporary, copy, rows });
  }
  return { tables, temporaries: db.temporaries };
}

/** Lends `work` a function that brings the tables back in a later transaction, and then drops the copies. */
export async function withParked<T>(
  db: Connection,
  stage: StagedRows,
  { tables, temporaries }: Parked,
  work: (unpark: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const unpark = async (): Promise<void> => {
    db.temporaries = temporaries;
    await db.batch(STAGING_SETTINGS);
    const copied = await db.batch(
      tables.map(({ temporary, copy }) => `create temp table ${temporary} on commit drop as table ${copy}`),
    );
    const isShared = !stage.sql.startsWith('pg_temp.');
    // A crash empties an unlogged table, and behind a pooler this connection may outlive one.
    if (
      tables.some(({ rows }, index) => copied[index]!.rowCount !== rows) ||
      (isShared && (await db.count(stage.sql)) !== stage.rows)
    )
      throw contended('the server restarted while the window was staged');
  };
  try {
    return await work(unpark);
  } finally {
    // If the connection is gone, closing the run drops them.
    await db
      .execute(`drop table if exists ${tables.map(({ copy }) => copy).join(', ')}`)
      .catch(() => undefined);
  }
}

import { existsSync } from 'node:fs';
import { BackfillError, messageOf } from '../errors';
import { startLocalPostgres } from '../local';
import type { Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { Database, databaseFromEnvironment } from '../postgres/database';
import type { Session } from './session';
import { configuredTemporal } from './temporal';

/** For the commands of an incident, which use a config where there is one and are not stopped by a broken one. */
export async function withDatabaseOnly<T>(
  session: Session,
  work: (db: Connection, project: Project | undefined) => Promise<T>,
): Promise<T> {
  // The config goes first, since it may set variables.
  const project = await optionalProject(session);
  const database = databaseFromEnvironment() ?? (await localDatabase(session));
  try {
    return await database.use((db) => work(db, project));
  } finally {
    await database.close();
  }
}

async function optionalProject(session: Session): Promise<Project | undefined> {
  try {
    return session.configFile ? await session.project() : undefined;
  } catch (error) {
    session.output.note(`warning: going on without the config: ${messageOf(error)}`);
    return undefined;
  }
}

/** A new local database would hold nothing to look at, so none is created. */
async function localDatabase({ home, output }: Session): Promise<Database> {
  if (!existsSync(home) || configuredTemporal())
    throw new BackfillError('bad_config', 'no database is configured; set DATABASE_URL');
  return Database.open((await startLocalPostgres(home, output.note)).url);
}

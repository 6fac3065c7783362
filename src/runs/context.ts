import type { Project } from '../pipeline/schema';
import type { Database } from '../postgres/database';

/** What a worker brings to every run. */
export interface RunContext {
  database: Database;
  project: Project;
}

/** One execution of an activity. */
export interface Attempt {
  /** From 1. */
  number: number;
  /** Aborted when the activity should stop. */
  signal: AbortSignal;
}

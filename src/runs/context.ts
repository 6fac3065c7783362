import { BackfillError } from '../errors';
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

/** The windows that this process is loading. */
export const loadsInFlight = new Map<AbortController, { loadId: string }>();

/** What an attempt fails with once its signal is aborted. */
export function interrupted(): BackfillError {
  return new BackfillError('interrupted', 'the attempt was stopped', { retryable: true });
}

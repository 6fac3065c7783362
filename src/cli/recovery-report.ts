import type { RecordedFailure } from '../ledger/summary';
import type { Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import type { Table } from '../postgres/table';
import { findDependents } from '../recovery/dependents';
import { commandLine } from './command';
import { andMore, describeFailure, FAILURES_SHOWN } from './outcome-report';
import type { Session } from './session';

export function describeFailures(failures: readonly (RecordedFailure & { table?: string })[]): string[] {
  return [
    ...failures
      .slice(0, FAILURES_SHOWN)
      .flatMap(({ table, window, detail, ...failure }) =>
        describeFailure(`  ${table ? `${table} ` : ''}${window}`, failure, detail),
      ),
    ...andMore(failures.length - FAILURES_SHOWN, 'window'),
    ...(failures.length > 0 ? ['A window that failed is left as it was.'] : []),
  ];
}

/** What is left to do once a repair or an undo has changed `tables`. */
export async function describeAftermath(
  session: Session,
  db: Connection,
  project: Project | undefined,
  tables: readonly Table[],
): Promise<string[]> {
  const steps = new Set<string>();
  for (const table of tables) {
    for (const { name, kind, through } of await findDependents(db, table, project)) {
      if (kind === 'materialized view') steps.add(`  refresh materialized view ${name};`);
      if (kind === 'pipeline' && !through)
        steps.add(`  ${commandLine(session, ['run', name, '--only', 'stale', '--downstream'])}`);
    }
  }
  return steps.size > 0 ? ['To rebuild what was computed from the old rows:', ...steps] : [];
}

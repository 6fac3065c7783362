import type { RunRequest } from '../pipeline/run-input';
import type { Database } from '../postgres/database';
import { emptySummary, type RunSummary } from '../protocol';
import { previewRun } from '../runs/preview';
import { count } from '../text';
import { EXIT } from './exit';
import type { Session } from './session';

/** Plans here, without Temporal, so that not even a workflow is created. */
export async function dryRun(session: Session, database: Database, request: RunRequest): Promise<number> {
  const project = await session.project();
  const { total, warnings, preview } = await database.use((db) =>
    previewRun(db, project, request, Date.now()),
  );
  const summary: RunSummary = {
    ...emptySummary({ runId: '', loadId: '' }, request.pipeline, total),
    status: 'completed',
    warnings,
    plan: preview,
  };
  session.output.result(summary, [
    `${request.pipeline}: ${count(total, 'window')} to load in ${database.name}`,
    ...(total > 0 ? [`  ${preview.windows.slice(0, 10).join(', ')}${total > 10 ? ', …' : ''}`] : []),
    ...warnings.map((warning) => `  warning: ${warning}`),
    'This was a dry run: nothing was created.',
  ]);
  return EXIT.ok;
}

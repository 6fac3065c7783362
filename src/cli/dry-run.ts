import { downstreamOf } from '../pipeline/graph';
import type { RunRequest } from '../pipeline/run-input';
import type { Database } from '../postgres/database';
import { emptySummary, type RunSummary } from '../protocol';
import { previewRun } from '../runs/preview';
import { count } from '../text';
import { formatBytes } from './bytes';
import { EXIT } from './exit';
import { describeWarnings } from './outcome-report';
import type { Session } from './session';

const LABELS_SHOWN = 10;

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
  const readers = request.downstream ? downstreamOf(project.pipelines, request.pipeline) : [];
  const size = (bytes: number | null): string =>
    bytes === null
      ? 'unknown until a window has loaded'
      : bytes === 0
        ? 'none'
        : `roughly ${formatBytes(bytes)}`;
  const details = [
    `${preview.windows.slice(0, LABELS_SHOWN).join(', ')}${total > LABELS_SHOWN ? ', …' : ''}`,
    ...preview.strategies.map(
      ({ strategy, windows, reason }) => `${strategy} for ${count(windows, 'window')}: ${reason}`,
    ),
    `disk for staging: ${size(preview.stagingBytes)}`,
    `disk for undo, if every row changes: ${size(preview.undoBytes)}`,
    ...readers.map(({ name }) => `then ${name}, where it reads a window that changed`),
  ];
  session.output.result(summary, [
    `${request.pipeline}: ${count(total, 'window')} to load in ${database.name}`,
    ...(total > 0 ? details.map((line) => `  ${line}`) : []),
    ...describeWarnings(warnings),
    'This was a dry run: nothing was created.',
  ]);
  return EXIT.ok;
}

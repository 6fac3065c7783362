import { hasLedger } from '../ledger/migrate';
import { prepareJob } from '../load/job';
import { findPipeline, timeZoneOf } from '../pipeline/project';
import type { RunRequest } from '../pipeline/run-input';
import type { Project } from '../pipeline/schema';
import type { Connection } from '../postgres/connection';
import { peek, transaction } from '../postgres/transaction';
import type { RunPreview } from '../protocol';
import { forecastDisk } from './forecast/disk';
import { forecastStrategies } from './forecast/strategies';
import { rehearseTable } from './rehearsal';
import { selectWindows } from './select';
import { survey } from './survey';

const WINDOWS_LISTED = 1000;

export interface DryRun {
  total: number;
  warnings: string[];
  preview: RunPreview;
}

/** Plans a run and creates nothing: a table that is missing exists only inside a savepoint. */
export async function previewRun(
  db: Connection,
  project: Project,
  request: RunRequest,
  asOf: number,
): Promise<DryRun> {
  const pipeline = findPipeline(project, request.pipeline);
  const plan = async (): Promise<DryRun> => {
    const { table, warnings } = await rehearseTable(db, project, pipeline, asOf);
    const job = await prepareJob(db, pipeline);
    const windows = await selectWindows(await survey(db, project, pipeline, table, asOf), request);
    const { strategies, refusals } = await forecastStrategies(db, job, windows);
    const swaps = strategies.some(({ strategy }) => strategy === 'swap');
    const disk = await forecastDisk(db, job, { windows, concurrency: request.concurrency, swaps, asOf });
    return {
      total: windows.length,
      warnings: [
        ...warnings,
        ...refusals.map(({ code, message }) => `windows would fail with ${code}: ${message}`),
      ],
      preview: { windows: windows.slice(0, WINDOWS_LISTED).map(({ label }) => label), strategies, ...disk },
    };
  };
  // An upgrade of the ledger takes a transaction of its own.
  await hasLedger(db);
  return transaction(db, { timeZone: timeZoneOf(pipeline) }, () => peek(db, plan));
}

import { hasLedger } from '../../ledger/migrate';
import { prepareJob } from '../../load/job';
import { findPipeline, timeZoneOf } from '../../pipeline/project';
import type { Project } from '../../pipeline/schema';
import type { Connection } from '../../postgres/connection';
import { findTable } from '../../postgres/table';
import { transaction } from '../../postgres/transaction';
import { openSource } from '../../sources';
import { openSqlSource } from '../../sources/sql';
import type { Inspection } from '../../sources/sql/inspection';
import { sum } from '../../sum';
import type { RunContext } from '../context';
import { feedbackWarnings } from '../feedback';
import { survey } from '../survey';
import { sampleReading } from '../target-table';
import { standIn, type Rehearsal } from './rehearsal';
import type { VerifyReport } from './report';
import { chooseWindows, type Chosen, type VerifyRequest } from './scope';
import { readingOnce } from './shared-input';
import { WindowVerifier } from './verify-window';

interface Plan {
  rehearsal: Rehearsal;
  inspection: Inspection | null;
  selection: VerifyReport['selection'];
  chosen: Chosen[];
  feedback: string[];
}

/** Computes windows twice, and compares the results with each other and with the table. It writes only temporary tables. */
export function verifyPipeline(
  { database, project }: RunContext,
  request: VerifyRequest,
  onProgress: (done: number, total: number) => void = () => undefined,
): Promise<VerifyReport> {
  return database.use(async (db) => {
    const { rehearsal, inspection, selection, chosen, feedback } = await plan(db, project, request);
    const { pipeline, target } = rehearsal;
    const windows: VerifyReport['windows'] = [];
    const remarks = await readingOnce(db, rehearsal.source, timeZoneOf(pipeline), async (source) => {
      const verifier = new WindowVerifier({ ...rehearsal, source }, inspection);
      for (const [done, window] of chosen.entries()) {
        onProgress(done, chosen.length);
        const finding = await verifier.verify(db, window);
        if (!finding.reproducible || !finding.matchesTarget || finding.failure) windows.push(finding);
      }
      return verifier.warnings;
    });
    const total = (kind: keyof VerifyReport['rows']): number =>
      sum(windows, (finding) => (finding.failure ? 0 : (finding.target?.[kind] ?? 0)));
    // A view's current_date gives two equal computations today, and another result tomorrow.
    const faults = inspection?.faults ?? [];
    return {
      pipeline: pipeline.name,
      reproducible: faults.length === 0 && windows.every(({ reproducible }) => reproducible),
      matchesTarget: windows.every(({ matchesTarget }) => matchesTarget),
      selection,
      verified: chosen.length,
      rows: { added: total('added'), changed: total('changed'), removed: total('removed') },
      windows,
      warnings: [
        ...faults,
        ...feedback,
        ...(Array.isArray(target) ? [`${pipeline.target.table} does not exist; a run would create it`] : []),
        ...remarks,
      ],
    };
  });
}

export function isSound({ reproducible, matchesTarget, windows }: VerifyReport): boolean {
  return reproducible && matchesTarget && windows.length === 0;
}

async function plan(db: Connection, project: Project, request: VerifyRequest): Promise<Plan> {
  const pipeline = findPipeline(project, request.pipeline);
  const asOf = Date.now();
  const ledger = await hasLedger(db);
  return transaction(db, { timeZone: timeZoneOf(pipeline) }, async () => {
    const table = await findTable(db, pipeline.target.table);
    const source = openSource(pipeline);
    const reading = sampleReading(db, pipeline, table, asOf);
    const inspection =
      'sql' in pipeline.source ? await openSqlSource(pipeline.source, pipeline).examine(reading) : null;
    const columns =
      table || pipeline.target.mode === 'update' ? undefined : await openSource(pipeline).describe?.(reading);
    const job = columns ? await standIn(db, pipeline, columns) : await prepareJob(db, pipeline);
    return {
      rehearsal: { pipeline, source, target: columns ?? job, hasLedger: ledger, asOf },
      inspection,
      feedback: await feedbackWarnings(pipeline, reading, table),
      ...(await chooseWindows(await survey(db, project, pipeline, job.table, asOf), request)),
    };
  });
}

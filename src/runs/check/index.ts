import { hasLedger } from '../../ledger/migrate';
import { prepareJob, workOf, type Work } from '../../load/job';
import { parseCron } from '../../pipeline/cron';
import { timeZoneOf } from '../../pipeline/project';
import type { Pipeline, Project } from '../../pipeline/schema';
import type { Connection } from '../../postgres/connection';
import { replicationLag } from '../../postgres/replication';
import { findTable } from '../../postgres/table';
import { transaction } from '../../postgres/transaction';
import { forecastStrategies } from '../forecast/strategies';
import { configuredEnds, keysOf } from '../range';
import { rehearseTable } from '../rehearsal';
import { sampleReading } from '../target-table';
import { checkColumns } from './columns';
import { fault, probe, warning, type Finding } from './finding';
import { checkIndexes } from './indexes';
import {
  checkChildPrivileges,
  checkSequencePrivileges,
  checkServer,
  checkTablePrivileges,
} from './privileges';
import { checkReactions, checkRivals } from './table';

/** What concerns all pipelines alike. */
export async function checkDatabase(db: Connection): Promise<Finding[]> {
  const findings = await checkServer(db);
  // Refuses a ledger that a newer release has written.
  if (findings.every(({ level }) => level !== 'error')) await hasLedger(db);
  return findings;
}

/** All that can be said against a pipeline without computing a window. Creates nothing. */
export function checkPipeline(db: Connection, project: Project, pipeline: Pipeline): Promise<Finding[]> {
  const asOf = Date.now();
  const againstTable = async (): Promise<Finding[]> => {
    const { table, warnings } = await rehearseTable(db, project, pipeline, asOf);
    const { window } = sampleReading(db, pipeline, table, asOf);
    const work = { ...workOf(db, await prepareJob(db, pipeline), window, asOf), anyKey: true };
    const findings = warnings.map(warning);
    for (const test of TESTS) findings.push(...(await probe(db, () => test(work, project))));
    // Several tests may trip over one fault.
    return findings.filter(
      ({ message }, index) => findings.findIndex((other) => other.message === message) === index,
    );
  };
  return transaction(db, { timeZone: timeZoneOf(pipeline) }, async () => [
    ...(await probe(db, () => checkSchedule(pipeline))),
    ...(await probe(db, againstTable)),
  ]);
}

const TESTS: readonly ((work: Work, project: Project) => Promise<Finding[]>)[] = [
  checkWindows,
  checkColumns,
  checkTablePrivileges,
  checkChildPrivileges,
  checkSequencePrivileges,
  checkReactions,
  checkRivals,
  checkIndexes,
  checkUpstreamTables,
  checkThrottle,
];

function checkSchedule({ schedule, window: { range } }: Pipeline): Finding[] {
  if (schedule === undefined) return [];
  parseCron(schedule, 'schedule');
  if (!range || (range.kind === 'time' ? range.start : range.end) !== undefined) return [];
  return [
    fault(
      `a scheduled run catches up, and must know how far; set window.${range.kind === 'time' ? 'start' : 'end'}`,
    ),
  ];
}

/** Runs the queries for the keys and the highest id, and tries a forced swap on the present window. */
async function checkWindows(work: Work): Promise<Finding[]> {
  const { db, pipeline, window } = work;
  await configuredEnds(db, pipeline, work, Date.now());
  const keys = await keysOf(db, pipeline, work);
  if (keys?.length === 0) return [warning('the window has no keys, so a run loads nothing')];
  const { refusals } = await forecastStrategies(db, work, [{ ...window, key: keys?.[0] ?? null }]);
  return refusals.map(({ message, code }) => fault(message, code));
}

async function checkUpstreamTables({ db, pipeline }: Work): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const entry of pipeline.after) {
    if ('table' in entry && !(await findTable(db, entry.table)))
      findings.push(warning(`after names the table ${entry.table}, which does not exist; correct the name`));
  }
  return findings;
}

async function checkThrottle({ db, pipeline }: Work): Promise<Finding[]> {
  if (pipeline.throttle.maxReplicationLag !== undefined) await replicationLag(db);
  return [];
}

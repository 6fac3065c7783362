import { describeReport } from '../../inspect/verify/report';
import { isSound, verifyPipeline } from '../../inspect/verify/verify';
import { validateRun } from '../../plan/plan';
import type { RunInput } from '../../protocol';
import { count } from '../../text';
import { perform, type Register } from '../command';
import type { Session } from '../session';
import { EXIT } from '../terminal/output';

const PROGRESS_INTERVAL_MS = 5000;

export const verify: Register = (program) => {
  const command = program
    .command('verify')
    .description('compute windows twice, and compare the results with each other and with the table')
    .argument('<pipeline>')
    .option('--from <period>', 'the first period or id, included (default: the windows that are loaded)')
    .option('--to <period>', 'the last period or id, included')
    .option('--keys <a,b>', 'only these keys');
  perform(command, 'backfill verify daily_revenue --from 2025-01-01 --to 2025-01-31', execute);
};

async function execute(
  session: Session,
  range: Pick<RunInput, 'from' | 'to' | 'keys'>,
  name: string,
): Promise<number> {
  const { output } = session;
  const project = await session.project();
  const { request, pipeline } = validateRun(project, { pipeline: name, ...range });
  const database = await session.database();
  output.note(`Verifying ${pipeline.target.table} in ${database.name}; nothing is written`);
  let toldAt = performance.now();
  const report = await verifyPipeline({ database, project }, request, (done, total) => {
    if (performance.now() - toldAt < PROGRESS_INTERVAL_MS) return;
    toldAt = performance.now();
    output.note(`${done} of ${count(total, 'window')}`);
  });
  output.result(report, describeReport(report));
  return isSound(report) ? EXIT.ok : EXIT.found;
}

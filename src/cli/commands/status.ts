import { BackfillError } from '../../errors';
import { validateRun } from '../../runs/plan';
import { readStatus, type PipelineStatus } from '../../runs/status';
import { perform, type Register } from '../command';
import { EXIT } from '../exit';
import type { Session } from '../session';
import { describeStatus } from '../status-report';

interface Options {
  from?: string;
  to?: string;
  keys?: string;
}

export const status: Register = (program) => {
  const command = program
    .command('status')
    .description('show which windows are done, partial, stale, missing or failed')
    .argument('[pipeline]', 'default: all')
    .option('--from <period>', 'the first period or id to show')
    .option('--to <period>', 'the last period or id to show')
    .option('--keys <a,b>', 'only these keys');
  perform(command, 'backfill status daily_revenue --from 2025-01', execute);
};

async function execute(session: Session, options: Options, name?: string): Promise<number> {
  const project = await session.project();
  if (name === undefined && Object.keys(options).length > 0)
    throw new BackfillError('bad_input', '--from, --to and --keys are for one pipeline; name it');
  const asked = (name === undefined ? project.pipelines.map((each) => each.name) : [name]).map((pipeline) =>
    validateRun(project, { pipeline, ...options }),
  );
  const database = await session.database();
  const pipelines: PipelineStatus[] = [];
  const errors: { pipeline: string; code: string; message: string }[] = [];
  for (const { pipeline, request } of asked) {
    try {
      pipelines.push(await database.use((db) => readStatus(db, project, pipeline, request)));
    } catch (error) {
      // One pipeline that does not fit its table must not hide the state of the others.
      if (name !== undefined || !(error instanceof BackfillError) || error.code === 'unreachable')
        throw error;
      errors.push({ pipeline: pipeline.name, code: error.code, message: error.message });
    }
  }
  session.output.result({ database: database.name, pipelines, errors }, [
    `Database ${database.name}`,
    ...pipelines.flatMap((each) => ['', describeStatus(each, options).join('\n').trimEnd()]),
    ...errors.flatMap(({ pipeline, message }) => ['', `${pipeline}: error: ${message}`]),
  ]);
  return errors.length > 0 ? EXIT.usage : EXIT.ok;
}

import { findPipeline } from '../../config/project';
import { preflightDatabase, preflightPipeline } from '../../inspect/preflight';
import type { Finding } from '../../targets/findings';
import { count } from '../../text';
import { perform, type Register } from '../command';
import type { Session } from '../session';
import { EXIT, indent } from '../terminal/output';

export const check: Register = (program) => {
  const command = program
    .command('check')
    .description('validate the config against the database: SQL, columns, privileges and indexes')
    .argument('[pipeline]', 'default: all');
  perform(command, 'backfill check', execute);
};

async function execute(session: Session, _options: unknown, name?: string): Promise<number> {
  const project = await session.project();
  const chosen = name === undefined ? project.pipelines : [findPipeline(project, name)];
  const database = await session.database();
  const findings = await database.use(preflightDatabase);
  const pipelines: { pipeline: string; findings: Finding[] }[] = [];
  for (const pipeline of chosen)
    pipelines.push({
      pipeline: pipeline.name,
      findings: await database.use((db) => preflightPipeline(db, project, pipeline)),
    });

  const all = [...findings, ...pipelines.flatMap((each) => each.findings)];
  const errors = all.filter(({ level }) => level === 'error').length;
  session.output.result({ ok: errors === 0, database: database.name, findings, pipelines }, [
    ...describeFindings(`Database ${database.name}`, findings),
    ...pipelines.flatMap((each) => describeFindings(each.pipeline, each.findings)),
    `${count(errors, 'error')}, ${count(all.length - errors, 'warning')}.`,
  ]);
  return errors > 0 ? EXIT.usage : EXIT.ok;
}

function describeFindings(subject: string, findings: readonly Finding[]): string[] {
  return [
    `${subject}:${findings.some(({ level }) => level === 'error') ? '' : ' ok'}`,
    ...findings.map(({ level, message }) => indent(`${level}: ${message}`, 2)),
  ];
}

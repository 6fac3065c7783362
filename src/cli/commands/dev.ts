import { stopLocalServers } from '../../local';
import { taskQueueFromEnvironment } from '../../pipeline/task-queue';
import { interruption, perform, type Register } from '../command';
import { EXIT } from '../exit';
import { hostWorker } from '../hosted-worker';
import { shellWord } from '../output';
import type { Session } from '../session';

export const dev: Register = (program) => {
  const command = program
    .command('dev')
    .description("run the local servers and a worker, to start runs from Temporal's UI or CLI")
    .option('--stop', 'stop the local servers; their data stays');
  perform<{ stop?: boolean }>(command, 'backfill dev', (session, { stop }) =>
    stop ? stopServers(session) : serve(session),
  );
};

async function stopServers({ home, output }: Session): Promise<number> {
  const stopped = await stopLocalServers(home);
  output.result({ stopped }, [
    stopped.length > 0
      ? `Stopped ${stopped.join(' and ')}. Their data stays in ${home}`
      : 'No local server is running.',
  ]);
  return EXIT.ok;
}

async function serve(session: Session): Promise<number> {
  const interrupted = interruption();
  const taskQueue = taskQueueFromEnvironment();
  const { pipelines } = await session.project();
  const hosted = await hostWorker(session, { taskQueue, logLevel: 'ERROR' });
  const database = (await session.database()).name;
  const { connection, uiUrl } = await session.temporal();
  const input = JSON.stringify({ pipeline: pipelines[0]?.name ?? 'PIPELINE' });
  session.output.result({ database, address: connection.address, uiUrl, taskQueue }, [
    `Database    ${database}`,
    `Temporal    ${connection.address}`,
    ...(uiUrl ? [`UI          ${uiUrl}`] : []),
    `Task queue  ${taskQueue}`,
    '',
    `Start a run from the UI's form, or with:`,
    `  temporal workflow start --address ${connection.address} --task-queue ${shellWord(taskQueue)} --type backfill --input '${input}'`,
    'Ctrl-C stops the worker; backfill dev --stop stops the servers.',
  ]);
  await hosted.runUntil(interrupted);
  return EXIT.ok;
}

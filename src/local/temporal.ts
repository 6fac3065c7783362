import { realpath } from 'node:fs/promises';
import { get } from 'node:http';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, unreachable } from '../errors';
import { runCommand, type Say } from './command';
import { findDaemon, LOOPBACK, startDaemon, type Daemon } from './daemon';
import { installedFromConda, installFromConda, onPath, userCache, versionsIn } from './install';
import { downloadWithSdk } from './sdk-download';

// SQLite opens no path longer than 512 bytes, the names of the file and its journal included.
const LONGEST_FOLDER_BYTES = 490;

type Port = 'grpc' | 'ui';

export interface LocalTemporal {
  address: string;
  uiUrl: string;
}

export async function startTemporal(folder: string, say: Say): Promise<LocalTemporal> {
  return addressesOf(await startDaemon(temporalIn(folder), say));
}

export async function findTemporal(folder: string): Promise<LocalTemporal | undefined> {
  const ports = await findDaemon(temporalIn(folder));
  return ports && addressesOf(ports);
}

function temporalIn(folder: string): Daemon<Port> {
  return {
    name: 'Temporal',
    folder,
    portNames: ['grpc', 'ui'],
    stopSignal: 'SIGTERM',
    async prepare(say) {
      if (Buffer.byteLength(await realpath(folder)) > LONGEST_FOLDER_BYTES) {
        throw unreachable(
          `Temporal cannot keep its data in ${folder}, whose path is over ${LONGEST_FOLDER_BYTES} bytes; move the project to a shorter path`,
        );
      }
      const program = await obtainTemporalProgram(say);
      return (ports) => ({
        program,
        // The file's name becomes part of a URI, where a `?`, `#` or `%` of a full path would be misread.
        cwd: folder,
        args: [
          'server',
          'start-dev',
          '--db-filename=temporal.db',
          `--ip=${LOOPBACK}`,
          `--port=${ports.grpc}`,
          `--ui-port=${ports.ui}`,
        ],
      });
    },
    answers,
  };
}

// The UI passes this request on to the server, so one answer vouches for both, and for the namespace.
function answers(ports: Record<Port, number>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const url = `${addressesOf(ports).uiUrl}/api/v1/namespaces/default`;
    get(url, { agent: false, signal: AbortSignal.timeout(5_000) }, (response) => {
      response.resume();
      resolve(response.statusCode === 200);
    }).on('error', reject);
  });
}

function addressesOf(ports: Record<Port, number>): LocalTemporal {
  return { address: `${LOOPBACK}:${ports.grpc}`, uiUrl: `http://${LOOPBACK}:${ports.ui}` };
}

const CONDA_PACKAGE = 'temporalio-cli';

/** The path of Temporal's CLI, if the machine has it. */
export async function findTemporalProgram(): Promise<string | undefined> {
  const chosen = process.env.BACKFILL_TEMPORAL_BIN;
  if (chosen) {
    if (await isTemporal(resolve(chosen))) return resolve(chosen);
    throw unreachable(
      `BACKFILL_TEMPORAL_BIN is ${chosen}, which is not Temporal's CLI; set it to the path of the temporal program, or unset it`,
    );
  }
  for (const file of candidates()) if (await isTemporal(file)) return file;
  return undefined;
}

/** Like `findTemporalProgram`, but installs the CLI if it is missing. */
export async function obtainTemporalProgram(say: Say): Promise<string> {
  const present = await findTemporalProgram();
  if (present) return present;

  const ways = [
    (): Promise<void> => installFromConda(CONDA_PACKAGE, join(userCache(), CONDA_PACKAGE), say),
    (): Promise<void> => {
      say(`Downloading Temporal's CLI, once, into ${downloads()}`);
      return downloadWithSdk(downloads());
    },
  ];
  for (const install of ways) {
    await install().catch((error) => say(`Could not install it: ${messageOf(error)}`));
    const installed = await findTemporalProgram();
    if (installed) return installed;
  }
  const installLine =
    process.platform === 'darwin'
      ? 'brew install temporal'
      : 'curl -sSf https://temporal.download/cli.sh | sh';
  throw unreachable(
    `Temporal's CLI is not installed; set TEMPORAL_ADDRESS to a server of your own, or install it with: ${installLine}`,
  );
}

function candidates(): string[] {
  const folders = [
    // Temporal's install script puts it here and leaves PATH alone.
    join(homedir(), '.temporalio', 'bin'),
    '/opt/homebrew/bin',
    '/home/linuxbrew/.linuxbrew/bin',
    ...installedFromConda(userCache(), CONDA_PACKAGE),
  ];
  return [
    ...onPath('temporal'),
    ...folders.map((folder) => join(folder, 'temporal')),
    ...versionsIn(downloads(), 'temporal-').filter((file) => !file.endsWith('.downloading')),
  ];
}

async function isTemporal(program: string): Promise<boolean> {
  const version = await runCommand({ program, args: ['--version'] }).catch(() => '');
  return version.startsWith('temporal version');
}

function downloads(): string {
  return join(userCache(), 'downloads');
}

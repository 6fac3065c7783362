import { mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { BackfillError, messageOf } from '../errors';
import { runCommand } from './command';
import { LOOPBACK } from './daemon';
import { installedFromConda, installFromConda, onPath, userCache, versionsIn } from './install';

const CONDA_PACKAGE = 'temporalio-cli';

/** The path of Temporal's CLI, if the machine has it. */
export async function findTemporalProgram(): Promise<string | undefined> {
  const chosen = process.env.BACKFILL_TEMPORAL_BIN;
  if (chosen) {
    if (await isTemporal(resolve(chosen))) return resolve(chosen);
    throw new BackfillError(
      'unreachable',
      `BACKFILL_TEMPORAL_BIN is ${chosen}, which is not Temporal's CLI; set it to the path of the temporal program, or unset it`,
    );
  }
  for (const file of candidates()) if (await isTemporal(file)) return file;
  return undefined;
}

/** Like `findTemporalProgram`, but installs the CLI if it is missing. */
export async function obtainTemporalProgram(say: (line: string) => void): Promise<string> {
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
  throw new BackfillError(
    'unreachable',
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

// The SDK downloads the CLI only as a step of starting a server that dies with its process, so one is
// started and stopped. That happens in a child process: the server prints to standard output, which
// `--json` reserves, and the SDK's Runtime can be configured only before its first use.
const SCRIPT = `
  const { Runtime } = require(process.argv[1]);
  const runtime = Runtime.instance();
  runtime
    .createEphemeralServer(JSON.parse(process.argv[2]))
    .then((server) => runtime.shutdownEphemeralServer(server))
    .then(() => process.exit(0), (error) => { console.error(error.message); process.exit(1); });
`;

/** Has Temporal's SDK download the CLI into `folder`, under a name that starts with `temporal-`. */
async function downloadWithSdk(folder: string): Promise<void> {
  const manifest = await readFile(require.resolve('@temporalio/worker/package.json'), 'utf8');
  const sdkVersion = (JSON.parse(manifest) as { version: string }).version;
  const server = {
    type: 'dev-server',
    exe: {
      type: 'cached-download',
      downloadDir: folder,
      version: 'default',
      ttl: 86_400_000,
      sdkName: 'sdk-typescript',
      sdkVersion,
    },
    namespace: 'default',
    ip: LOOPBACK,
    port: null,
    uiPort: null,
    dbFilename: null,
    ui: false,
    log: { format: 'pretty', level: 'error' },
    extraArgs: [],
    startupTimeout: null,
  };
  await mkdir(folder, { recursive: true });
  await runCommand({
    program: process.execPath,
    args: ['-e', SCRIPT, require.resolve('@temporalio/worker'), JSON.stringify(server)],
    env: process.env,
  });
}

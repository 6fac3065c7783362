import { mkdir, readFile } from 'node:fs/promises';
import { runCommand } from './command';
import { LOOPBACK } from './daemon';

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
export async function downloadWithSdk(folder: string): Promise<void> {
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

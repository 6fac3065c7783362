// Each contender as a function that runs its command, from the start of the process to its exit.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { CLI } from '../harness.mjs';

/** Set before any peer first runs. dbt looks for a newer release only under `--version`, which is never given. */
const NO_TELEMETRY = {
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  DO_NOT_TRACK: '1',
  SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true',
  RUNTIME__DLTHUB_TELEMETRY: 'false',
};

function runnerIn(cwd, bench) {
  const { hostname, port, username, password, pathname } = new URL(bench.url);
  const env = {
    ...process.env,
    ...NO_TELEMETRY,
    DATABASE_URL: bench.url,
    TEMPORAL_ADDRESS: bench.address,
    PGHOST: hostname,
    PGPORT: port,
    PGUSER: username,
    PGPASSWORD: password,
    PGDATABASE: pathname.slice(1),
    PGTZ: 'UTC',
    // They would otherwise write to the user's home.
    SQLMESH_HOME: join(cwd, 'home'),
    DLT_DATA_DIR: join(cwd, 'home'),
    // A peer's untimed first run compiles its modules, and the timed ones must find them.
    PYTHONDONTWRITEBYTECODE: '',
  };
  return async (program, args) => {
    try {
      return (await promisify(execFile)(program, args, { cwd, env })).stdout;
    } catch (error) {
      if (error.code === 'ENOENT')
        throw new Error(`there is no ${program}; install Python 3.11 or later`, { cause: error });
      // dbt and SQLMesh explain a failure on standard output.
      throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
    }
  };
}

/**
 * Copies a peer's project to the scratch folder, and installs the peer there in an environment of its own.
 * `BENCH_PEERS_HOME` names a folder that keeps the environments for the next time.
 */
export async function installPeer(bench, name, program = name) {
  const project = join(bench.folder, 'peers', name);
  cpSync(new URL(name, import.meta.url), project, { recursive: true });
  const environment = resolve(process.env.BENCH_PEERS_HOME ?? join(bench.folder, 'python'), name);
  const inEnvironment = (file) => join(environment, 'bin', file);
  const run = runnerIn(project, bench);
  await run('python3', ['-m', 'venv', environment]);
  // Wheels only, so that no package's build script runs.
  const flags = ['--quiet', '--only-binary', ':all:', '--no-compile', '-r', 'requirements.txt'];
  await run(inEnvironment('python'), ['-m', 'pip', 'install', ...flags]);
  const pins = readFileSync(join(project, 'requirements.txt'), 'utf8').match(/^\S+==\S+$/gm);
  console.log(`  installed ${pins.join(', ')}`);
  return (...args) => run(inEnvironment(program), args);
}

/** `backfill run`, hosting its own worker. The config is TypeScript, as `init` writes it, and is compiled at each start. */
export function ourCommand(bench, pipeline, { from, to }) {
  const project = join(bench.folder, 'peers', pipeline.name);
  mkdirSync(project, { recursive: true });
  writeFileSync(
    join(project, 'backfill.config.ts'),
    `export default ${JSON.stringify({ pipelines: [pipeline] })}`,
  );
  const run = runnerIn(project, bench);
  const args = [CLI, 'run', pipeline.name, '--from', from, '--to', to, '--worker', '--json'];
  return async () => JSON.parse(await run(process.execPath, args));
}

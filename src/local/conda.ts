import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { runCommand } from './command';
import { withLock } from './lock';
import { onPath, versionsIn } from './search-path';

// An environment cannot be built elsewhere and moved, so a file marks the ones that were finished.
const FINISHED = '.installed';

/** The `bin` folders of the finished environments in `cache` whose names start with `name`. */
export function installedFromConda(cache: string, name: string): string[] {
  return versionsIn(cache, name)
    .filter((environment) => existsSync(join(environment, FINISHED)))
    .map((environment) => join(environment, 'bin'));
}

/** Installs a conda-forge package in the folder `environment`. Does nothing on a machine without conda or its kin. */
export async function installFromConda(
  spec: string,
  environment: string,
  say: (line: string) => void,
): Promise<void> {
  // A shell's `conda` and `micromamba` are often functions, whose programs only these variables name.
  const installer = [
    ...['micromamba', 'mamba', 'conda'].flatMap(onPath),
    process.env.MAMBA_EXE,
    process.env.CONDA_EXE,
  ].find((file) => file && existsSync(file));
  if (!installer) return;

  await runReadableByAll('/bin/mkdir', ['-p', dirname(environment)]);
  await withLock(`${environment}.lock`, say, async () => {
    if (existsSync(join(environment, FINISHED))) return;
    say(`Installing ${spec} from conda-forge with ${basename(installer)}, once, into ${environment}`);
    await rm(environment, { recursive: true, force: true });
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await runReadableByAll(installer, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      environment,
      ...channel,
      spec,
    ]);
    await writeFile(join(environment, FINISHED), '');
  });
}

// Under a strict umask the user who runs root's PostgreSQL could not read what was installed.
async function runReadableByAll(program: string, args: string[]): Promise<void> {
  await runCommand({
    program: '/bin/sh',
    args: ['-c', 'umask 022 && exec "$0" "$@"', program, ...args],
    env: process.env,
  });
}

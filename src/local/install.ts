import { existsSync, readdirSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { runCommand, type Say } from './command';
import { withLock } from './lock';

// An environment cannot be built elsewhere and moved, so a file marks the ones that were finished.
const FINISHED = '.installed';

/** The `bin` folders of the finished environments in `cache` whose names start with `name`. */
export function installedFromConda(cache: string, name: string): string[] {
  return versionsIn(cache, name)
    .filter((environment) => existsSync(join(environment, FINISHED)))
    .map((environment) => join(environment, 'bin'));
}

/** Installs a conda-forge package in the folder `environment`. Does nothing on a machine without conda or its kin. */
export async function installFromConda(spec: string, environment: string, say: Say): Promise<void> {
  // A shell's `conda` and `micromamba` are often functions, whose programs only these variables name.
  const installer = [
    ...['micromamba', 'mamba', 'conda'].flatMap(onPath),
    process.env.MAMBA_EXE,
    process.env.CONDA_EXE,
  ].find((file) => file && existsSync(file));
  if (!installer) return;

  await runReadableByAll('/bin/mkdir', ['-p', dirname(environment)]);
  await withLock(`${environment}.install`, say, async () => {
    if (existsSync(join(environment, FINISHED))) return;
    say(`Installing ${spec} from conda-forge with ${basename(installer)}, once, into ${environment}`);
    await rm(environment, { recursive: true, force: true });
    const create = [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      environment,
      '--override-channels',
      '--channel=conda-forge',
    ];
    await runReadableByAll(installer, [...create, spec]);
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

/** Where installed programs are kept, for all of this user's projects. */
export function userCache(): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'temporal-backfill');
}

/** Root's PostgreSQL is run by another user, who cannot enter root's home. */
export function postgresCache(): string {
  return process.getuid?.() === 0 ? '/var/cache/temporal-backfill' : userCache();
}

/** Every file of this name in a folder of PATH, in PATH's order. */
export function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).filter((file) => existsSync(file));
}

/** The entries of `parent` whose names start with `prefix`, highest version first. */
export function versionsIn(parent: string, prefix = ''): string[] {
  try {
    return readdirSync(parent)
      .filter((name) => name.startsWith(prefix))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => join(parent, name));
  } catch {
    // Most of the places searched belong to another operating system.
    return [];
  }
}

// Installs the package into an empty project, and uses it as a newcomer would, on local servers of its own.
// Usage: node scripts/try-package.mjs [what to install; default: a tarball of the present build]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const project = mkdtempSync(join(tmpdir(), 'backfill-package-'));
// The trial creates a table, so it must never reach whatever servers the shell points at.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(DATABASE_URL$|PG|TEMPORAL_|BACKFILL_TASK_QUEUE$)/.test(name),
  ),
);
env.TEMPORAL_CONFIG_FILE = join(project, 'no-profiles.toml');

function run([program, ...args], cwd = project) {
  console.error(`> ${[program, ...args].join(' ')}`);
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

function pack() {
  const printed = run(['npm', 'pack', '--silent', '--pack-destination', project], root);
  return join(project, printed.trim().split('\n').at(-1));
}

/** Compiled once as CommonJS and once as an ES module. The marked line proves that the types are not `any`. */
const CONSUMER = `
import { BackfillClient, BackfillPlugin, defineConfig } from 'temporal-backfill';
import { assertIdempotent } from 'temporal-backfill/testing';
import { backfill, type RunInput } from 'temporal-backfill/workflows';
// @ts-expect-error
export const input: RunInput = { pipeline: 1 };
console.log([BackfillClient, BackfillPlugin, defineConfig, assertIdempotent, backfill].every((it) => typeof it === 'function'));
`;

function tryCommands() {
  const { command } = JSON.parse(run(['npx', '--no', 'backfill', 'init', '--json']));
  assert.match(command, /^npx backfill run /);
  for (const outcome of ['written', 'unchanged']) {
    const { status, windows } = JSON.parse(run([...command.split(' '), '--json']));
    assert.deepEqual([status, windows[outcome]], ['completed', 31]);
  }
}

function tryImports() {
  for (const name of ['required.cts', 'imported.mts']) writeFileSync(join(project, name), CONSUMER);
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const options = ['--strict', '--skipLibCheck', '--module', 'node16', '--types', 'node'];
  execFileSync(
    'node',
    [tsc, ...options, 'required.cts', 'imported.mts', 'backfill.config.ts', '--outDir', 'out'],
    {
      cwd: project,
      stdio: 'inherit',
    },
  );
  for (const name of ['required.cjs', 'imported.mjs'])
    assert.equal(run(['node', join('out', name)]), 'true\n');
}

try {
  writeFileSync(join(project, 'package.json'), '{ "name": "newcomer", "private": true }\n');
  run(['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', process.argv[2] ?? pack()]);
  tryCommands();
  tryImports();
  console.error('The package installs and works.');
} finally {
  if (existsSync(join(project, '.backfill'))) run(['npx', '--no', 'backfill', 'dev', '--stop']);
  rmSync(project, { recursive: true, force: true, maxRetries: 5 });
}

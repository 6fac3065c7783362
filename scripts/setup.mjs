// Makes `npm start` and `npm test` work in a fresh clone. It imports only Node, as nothing is installed yet.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function changedAt(path) {
  return statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function run(program, args) {
  const line = [program === process.execPath ? 'node' : program, ...args].join(' ');
  console.error(`> ${line}`);
  // Standard output is left to the command that this prepares for. On Windows npm is a batch file.
  const shell = program === 'npm' && process.platform === 'win32';
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], shell });
  if (status === 0) return;
  console.error(`${line} failed${error ? `: ${error.message}` : ''}`);
  process.exit(status ?? 1);
}

// npm writes this file last, so an interrupted install counts as missing.
if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  // The build needs the dev dependencies, which NODE_ENV=production would leave out.
  run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund']);
}

// Folders count too: deleting a file changes only its folder. The bundle holds the SDK, hence the lock file.
const sources = readdirSync(join(root, 'src'), { recursive: true }).map((name) => join('src', name));
const builtAt = changedAt('dist/workflow-bundle.js');
if (['src', 'package-lock.json', ...sources].some((path) => changedAt(path) > builtAt)) {
  run(process.execPath, ['scripts/build.mjs']);
}

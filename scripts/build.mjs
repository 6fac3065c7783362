// Compiles src/ and bundles the workflow, so that a worker starts without running webpack.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const require = createRequire(import.meta.url);
const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

rmSync(dist, { recursive: true, force: true });
try {
  execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), '--project', root], {
    stdio: ['ignore', 2, 2],
  });
} catch {
  process.exit(1);
}
chmodSync(join(dist, 'cli', 'main.js'), 0o755);

const { code } = await bundleWorkflowCode({
  workflowsPath: join(dist, 'workflows', 'index.js'),
  workflowInterceptorModules: [join(dist, 'workflows', 'interceptors.js')],
  logger: new DefaultLogger('WARN'),
});
writeFileSync(join(dist, 'workflow-bundle.sdk'), require('@temporalio/worker/package.json').version);
// Last, because setup.mjs takes this file as the sign of a finished build.
writeFileSync(join(dist, 'workflow-bundle.js'), code);

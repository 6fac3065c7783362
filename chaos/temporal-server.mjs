import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client, Connection } from '@temporalio/client';
import { freePort } from '../dist/local/daemon.js';
import { obtainTemporalProgram } from '../dist/local/temporal.js';
import { persistently } from './waiting.mjs';

/**
 * A Temporal dev server that keeps its data in `folder`. It asks workflows to continue as new after
 * `historyLimit` events, so that small runs do what otherwise only runs of many thousand windows do.
 */
export async function startTemporalServer(folder, historyLimit) {
  const program = await obtainTemporalProgram(console.error);
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = [
    ...['server', 'start-dev', '--headless', '--db-filename=temporal.db', '--ip=127.0.0.1', `--port=${port}`],
    `--dynamic-config-value=limit.historyCount.suggestContinueAsNew=${historyLimit}`,
  ];
  let child, exited;
  const kill = () => (child.kill('SIGKILL'), exited);
  const start = async () => {
    child = spawn(program, args, { cwd: folder, stdio: 'ignore' });
    exited = once(child, 'exit');
    // A new connection each time, because one that has failed backs off for ever longer.
    await persistently(async () => {
      const probe = Connection.lazy({ address });
      await probe.workflowService.describeNamespace({ namespace: 'default' }).finally(() => probe.close());
    }).catch(async (error) => (await kill(), Promise.reject(error)));
  };
  await start();
  const connection = Connection.lazy({ address, channelArgs: { 'grpc.max_reconnect_backoff_ms': 1000 } });
  return {
    address,
    client: new Client({ connection, identity: 'client' }),
    kill,
    start,
    stop: () => Promise.all([connection.close(), kill()]),
  };
}

import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

const workflowBundle = { codePath: fileURLToPath(new URL('../dist/workflow-bundle.js', import.meta.url)) };

/** A history that does not replay would have left its run stuck, had another worker taken over. */
export async function replayAll(client, damage) {
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => undefined),
    telemetryOptions: { logging: { filter: 'temporalio_sdk_core=ERROR', forward: {} } },
    shutdownSignals: [],
  });
  const histories = client.workflow.list().intoHistories();
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle }, histories))
    if (error) damage('unreplayable', `${workflowId}: ${error.message}`);
}

import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { DataConverter } from '@temporalio/common';
import { Worker, type NativeConnection, type WorkerOptions } from '@temporalio/worker';
import { createActivities } from './activities';
import type { RunContext } from './plan/plan';

export interface WorkerPlace {
  connection: NativeConnection;
  namespace: string;
  taskQueue: string;
  dataConverter?: DataConverter;
}

/** A worker that serves backfills and nothing else. */
export function createWorker(context: RunContext, place: WorkerPlace): Promise<Worker> {
  return Worker.create({
    ...place,
    ...workflowCode(place.dataConverter),
    activities: createActivities(context),
    maxConcurrentActivityTaskExecutions: 32,
    // These two bound how long a dead worker, and a cancellation, go unnoticed.
    stickyQueueScheduleToStartTimeout: '3 seconds',
    maxHeartbeatThrottleInterval: '2 seconds',
    // Then windows in flight are rolled back, and go to another worker.
    shutdownGraceTime: '5 seconds',
  });
}

/** The bundle built with the package saves a second at each start, but fits only its own SDK version and the default converters. */
function workflowCode(
  converter: DataConverter | undefined,
): Pick<WorkerOptions, 'workflowBundle' | 'workflowsPath' | 'interceptors'> {
  const dist = resolve(__dirname, '..', 'dist');
  const builtFor = join(dist, 'workflow-bundle.sdk');
  const { version } = JSON.parse(
    readFileSync(require.resolve('@temporalio/worker/package.json'), 'utf8'),
  ) as { version: string };
  const fits = existsSync(builtFor) && readFileSync(builtFor, 'utf8') === version;
  return fits && !converter?.payloadConverterPath && !converter?.failureConverterPath
    ? { workflowBundle: { codePath: join(dist, 'workflow-bundle.js') } }
    : {
        workflowsPath: join(dist, 'workflows', 'index.js'),
        interceptors: { workflowModules: [join(dist, 'workflows', 'interceptors.js')] },
      };
}

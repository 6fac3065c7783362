import { Client, Connection, isGrpcServiceError, type DataConverter } from '@temporalio/client';
import { BackfillError, badConfig, messageOf } from '../errors';
import { temporalUnreachable, type TemporalSettings } from './settings';

const CONNECT_TIMEOUT = '5 seconds';

export async function connectClient(
  { connection, namespace }: TemporalSettings,
  dataConverter?: DataConverter,
): Promise<Client> {
  let connected: Connection;
  try {
    connected = await Connection.connect({ ...connection, connectTimeout: CONNECT_TIMEOUT });
    // Later calls would report a wrong namespace as a missing workflow, or as a failure of the worker.
    await connected.workflowService.describeNamespace({ namespace });
  } catch (error) {
    throw temporalUnreachable(connection.address, error);
  }
  try {
    return new Client({ connection: connected, namespace, dataConverter });
  } catch (error) {
    throw badConfig(
      `cannot load the config's dataConverter: ${messageOf(error).split('\n')[0]}; name JavaScript files that export payloadConverter and failureConverter`,
    );
  }
}

/** Whether the client threw this because the server did not answer, or turned it away. */
export function isTemporalFault(error: unknown): boolean {
  const { name, cause } = (error ?? {}) as { name?: string; cause?: unknown };
  return (
    !(error instanceof BackfillError) &&
    (name === 'NamespaceNotFoundError' || isGrpcServiceError(error) || isGrpcServiceError(cause))
  );
}

import {
  Client,
  Connection,
  isGrpcServiceError,
  type ConnectionOptions,
  type DataConverter,
} from '@temporalio/client';
import { loadClientConfigProfile, toClientOptions } from '@temporalio/envconfig';
import { BackfillError, messageOf } from '../errors';

/** How to reach a Temporal namespace. */
export interface TemporalSettings {
  connection: Pick<ConnectionOptions, 'tls' | 'metadata'> & { address: string; apiKey?: string };
  namespace: string;
  /** Known only for the local server. */
  uiUrl?: string;
}

const CONNECT_TIMEOUT = '5 seconds';

/** What Temporal's standard variables and profiles say, if they name a server. */
export function configuredTemporal(): TemporalSettings | undefined {
  try {
    const profile = loadClientConfigProfile();
    if (!profile.address && !profile.namespace && !profile.apiKey) return undefined;
    const { connectionOptions, namespace = 'default' } = toClientOptions(profile);
    return {
      connection: {
        ...(connectionOptions as TemporalSettings['connection']),
        address: profile.address || 'localhost:7233',
      },
      namespace,
    };
  } catch (error) {
    throw new BackfillError(
      'bad_config',
      `Temporal's settings are not valid: ${messageOf(error)}; check the TEMPORAL_* variables and the profile`,
    );
  }
}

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
    throw new BackfillError(
      'bad_config',
      `cannot load the config's dataConverter: ${messageOf(error).split('\n')[0]}; name JavaScript files that export payloadConverter and failureConverter`,
    );
  }
}

export function temporalUnreachable(address: string, error: unknown): BackfillError {
  return new BackfillError(
    'unreachable',
    `cannot reach Temporal at ${address}: ${messageOf(error)}; check that it is up, and TEMPORAL_ADDRESS, the namespace and the credentials`,
  );
}

/** Whether the client threw this because the server did not answer, or turned it away. */
export function isTemporalFault(error: unknown): boolean {
  const { name, cause } = (error ?? {}) as { name?: string; cause?: unknown };
  return (
    !(error instanceof BackfillError) &&
    (name === 'NamespaceNotFoundError' || isGrpcServiceError(error) || isGrpcServiceError(cause))
  );
}

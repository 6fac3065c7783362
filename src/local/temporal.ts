import { realpath } from 'node:fs/promises';
import { get } from 'node:http';
import { BackfillError } from '../errors';
import { findDaemon, LOOPBACK, startDaemon, type Daemon } from './daemon';
import { obtainTemporalProgram } from './temporal-program';

// SQLite opens no path longer than 512 bytes, the names of the file and its journal included.
const LONGEST_FOLDER_BYTES = 490;

type Port = 'grpc' | 'ui';

export interface LocalTemporal {
  address: string;
  uiUrl: string;
}

export async function startTemporal(folder: string, say: (line: string) => void): Promise<LocalTemporal> {
  return addressesOf(await startDaemon(temporalIn(folder), say));
}

export async function findTemporal(folder: string): Promise<LocalTemporal | undefined> {
  const ports = await findDaemon(temporalIn(folder));
  return ports && addressesOf(ports);
}

function temporalIn(folder: string): Daemon<Port> {
  return {
    name: 'Temporal',
    folder,
    portNames: ['grpc', 'ui'],
    stopSignal: 'SIGTERM',
    async prepare(say) {
      if (Buffer.byteLength(await realpath(folder)) > LONGEST_FOLDER_BYTES) {
        throw new BackfillError(
          'unreachable',
          `Temporal cannot keep its data in ${folder}, whose path is over ${LONGEST_FOLDER_BYTES} bytes; move the project to a shorter path`,
        );
      }
      const program = await obtainTemporalProgram(say);
      return (ports) => ({
        program,
        // The file's name becomes part of a URI, where a `?`, `#` or `%` of a full path would be misread.
        cwd: folder,
        args: [
          'server',
          'start-dev',
          '--db-filename=temporal.db',
          `--ip=${LOOPBACK}`,
          `--port=${ports.grpc}`,
          `--ui-port=${ports.ui}`,
        ],
      });
    },
    answers,
  };
}

// The UI passes this request on to the server, so one answer vouches for both, and for the namespace.
function answers(ports: Record<Port, number>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const url = `${addressesOf(ports).uiUrl}/api/v1/namespaces/default`;
    get(url, { agent: false, signal: AbortSignal.timeout(5_000) }, (response) => {
      response.resume();
      resolve(response.statusCode === 200);
    }).on('error', reject);
  });
}

function addressesOf(ports: Record<Port, number>): LocalTemporal {
  return { address: `${LOOPBACK}:${ports.grpc}`, uiUrl: `http://${LOOPBACK}:${ports.ui}` };
}

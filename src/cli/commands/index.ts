import type { Register } from '../command';
import { audit } from './audit';
import { cancel } from './cancel';
import { check } from './check';
import { dev } from './dev';
import { history } from './history';
import { init } from './init';
import { pause, resume } from './pause';
import { pruneCommand } from './prune';
import { repair } from './repair';
import { run } from './run';
import { schedule } from './schedule';
import { status } from './status';
import { undo } from './undo';
import { verify } from './verify';
import { worker } from './worker';

/** In the order of `--help`. */
export const COMMANDS: readonly Register[] = [
  init,
  check,
  run,
  status,
  history,
  cancel,
  pause,
  resume,
  verify,
  audit,
  repair,
  undo,
  schedule,
  worker,
  dev,
  pruneCommand,
];

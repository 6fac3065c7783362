import type { Register } from '../command';
import { audit } from './audit';
import { cancel } from './cancel';
import { dev } from './dev';
import { pause, resume } from './pause';
import { prune } from './prune';
import { repair } from './repair';
import { run } from './run';
import { undo } from './undo';
import { worker } from './worker';

/** In the order of `--help`. */
export const COMMANDS: readonly Register[] = [
  run,
  cancel,
  pause,
  resume,
  audit,
  repair,
  undo,
  worker,
  dev,
  prune,
];

import type { Register } from '../command';
import { cancel } from './cancel';
import { dev } from './dev';
import { pause, resume } from './pause';
import { run } from './run';
import { worker } from './worker';

/** In the order of `--help`. */
export const COMMANDS: readonly Register[] = [run, cancel, pause, resume, worker, dev];

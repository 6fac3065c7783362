import type { Change } from '../../ledger/receipts';
import type { Pipeline } from '../../pipeline/schema';
import type { Load } from '../job';
import type { Stage } from '../stage';
import { append } from './append';
import { overwrite } from './overwrite';
import { update } from './update';
import { upsert } from './upsert';

/** Writes a checked stage to the table. It runs inside a publish, behind the fence. */
export type Mode = (load: Load, stage: Stage) => Promise<Change>;

export const MODES: Record<Pipeline['target']['mode'], Mode> = { overwrite, upsert, update, append };

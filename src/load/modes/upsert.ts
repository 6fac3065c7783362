import type { Change } from '../../ledger/receipts';
import type { Load } from '../job';
import type { Stage } from '../stage';
import { append } from './append';
import { mergeByPrecedence } from './precedence';

export function upsert(load: Load, stage: Stage): Promise<Change> {
  // A row that is its own key can only be there or not.
  return load.key === '*' ? append(load, stage) : mergeByPrecedence(load, stage, true);
}

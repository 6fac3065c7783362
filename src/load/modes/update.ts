import type { Change } from '../../ledger/receipts';
import type { Load } from '../job';
import type { Stage } from '../stage';
import { mergeByPrecedence } from './precedence';

export function update(load: Load, stage: Stage): Promise<Change> {
  return mergeByPrecedence(load, stage, false);
}

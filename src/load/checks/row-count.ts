import { BackfillError } from '../../errors';
import { countRows } from '../../postgres/rows';
import { peek } from '../../postgres/transaction';
import { count } from '../../text';
import { onlySelectsInput } from '../../windows/window';
import type { Work } from '../job';
import type { Stage } from '../stage';

export async function checkRowCount(work: Work, stage: Stage): Promise<void> {
  const { minRows, maxRowChange } = work.pipeline.checks;
  const found = `the source has ${count(stage.rows, 'row')}`;
  if (minRows !== undefined && stage.rows < minRows) {
    throw new BackfillError(
      'check_failed',
      `checks.minRows: ${found}, fewer than ${minRows}; wait for the rest, or lower the limit`,
    );
  }
  if (maxRowChange === undefined) return;
  const present = await presentRows(work, stage);
  // A first load has nothing to be compared with.
  if (present === 0 || Math.abs(stage.rows - present) / present <= maxRowChange) return;
  throw new BackfillError(
    'check_failed',
    `checks.maxRowChange: ${found} where the window has ${count(present, 'row')}, a change of more than ${maxRowChange}; correct the source, or raise the limit`,
  );
}

async function presentRows({ db, grid, table, scope, window }: Work, { precedent }: Stage): Promise<number> {
  if (onlySelectsInput(grid, window)) return precedent?.label === window.label ? precedent.rows : 0;
  return peek(db, () => countRows(db, table.sql, scope));
}

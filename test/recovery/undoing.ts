import { undoRun } from '../../src/recovery/undo/undo';

/** A fresh ledger and nine source rows over three days for each test. */
export function useUndo(t) {
  const undo = (id, options = {}) => t.context.database.use((db) => undoRun(db, id, options));
  const undoAll = async (id) => {
    const result = await undo(id);
    expect(result.failures).toEqual([]);
    return result;
  };
  beforeEach(() =>
    t.sql(`drop schema if exists _backfill cascade;
    create table src as select date '2025-01-01' + n % 3 as day, n as id, n * 10 as v from generate_series(1, 9) n`),
  );

  return { t, undo, undoAll };
}

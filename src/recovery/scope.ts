import { windowScope } from '../postgres/bounds';
import { field, type Scope } from '../postgres/rows';
import type { Grid, Window } from '../windows/window';

/** Stands for the rows that lie in no window: the column is NULL, infinite, or a stand-in such as 9999-12-31. */
export const NO_WINDOW: Window = { label: '(none)', key: null, span: null };

/** The rows that lie in some window, never NULL. Repairs in the ledger rely on these limits. */
export function isPlaced({ axis, column, keyColumn }: Grid): Scope {
  return (alias) => {
    if (!column) return keyColumn ? `${field(alias, { name: keyColumn })} is not null` : 'true';
    const value = field(alias, { name: column });
    const [lo, hi] = axis === 'id' ? ['-9e18::int8', '9e18::int8'] : [`'1001-01-01'`, `'9000-01-01'`];
    return `(${value} >= ${lo} and ${value} < ${hi}) is true`;
  };
}

/** The rows of a window, be it a pipeline's or a repair's. */
export function rowsOf(grid: Grid, window: Window): Scope {
  const isNoWindow = !window.span && window.key === null && (grid.column ?? grid.keyColumn) !== null;
  return isNoWindow ? (alias) => `not (${isPlaced(grid)(alias)})` : windowScope(grid, window);
}

import { hasSpellings } from '../../postgres/keys';
import type { Partition } from '../../postgres/partition-tree';
import { overlap, placingColumns, type Span } from '../../windows/window';
import type { Work } from '../job';
import { defaultOf, listGap, rangeGap } from '../partitions';

/** The place in a partition tree that holds exactly one window. */
export interface Site {
  parent: Partition;
  bound: string;
  label: string;
  /** The partition that is there now. */
  leaf: Partition | null;
  /** Where the window's rows are now: the leaf, or else DEFAULT. */
  holder: Partition | null;
}

export const NO_PARENT_YET = 'the partition above this window does not exist yet';
const MISMATCH = "no partition has exactly the window's bounds";

/** The window's site, or the reason why it has none. */
export function findSite(work: Work, tree: Partition | null): Site | string {
  if (!tree) return 'the table is not partitioned';
  const { grid, window } = work;
  const open = new Set(placingColumns(grid));
  for (let parent = tree; ;) {
    const { split } = parent;
    if (!split || !open.delete(split.column.name)) return MISMATCH;
    const byKey = split.column.name === grid.keyColumn;
    if (byKey !== (split.by === 'list')) return MISMATCH;
    const child = parent.children.find(({ values, span }) =>
      byKey ? values?.includes(window.key) : span && overlap(span, window.span!),
    );
    if (!child) {
      // Another spelling of the key may have a partition, which only the database can tell.
      if (byKey && hasSpellings(split.column)) return NO_PARENT_YET;
      const gap = byKey ? listGap(parent, window.key) : rangeGap(work, parent, window.span!.lo);
      if (!gap || (!byKey && !sameSpan(gap.span, window.span))) return MISMATCH;
      if (parent.children.some(({ partitionBy }) => partitionBy))
        return open.size > 0 ? NO_PARENT_YET : MISMATCH;
      return open.size > 0
        ? MISMATCH
        : { parent, bound: gap.bound, label: gap.label, leaf: null, holder: defaultOf(parent) ?? null };
    }
    if (byKey ? child.values!.length > 1 : !sameSpan(child.span, window.span)) return MISMATCH;
    if (open.size === 0 && !child.partitionBy)
      return { parent, bound: child.bound!, label: window.label, leaf: child, holder: child };
    parent = child;
  }
}

function sameSpan(a: Span | null, b: Span | null): boolean {
  return a?.lo === b?.lo && a?.hi === b?.hi;
}

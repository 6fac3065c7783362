import type { FailureCode } from '../../protocol';

/** Each value as PostgreSQL's text, cut short if it is long. */
export type SampleRow = Record<string, string | null>;

/** How one set of rows differs from another. */
export interface Contrast {
  added: number;
  changed: number;
  removed: number;
  /** The columns that differ, where rows can be paired. */
  columns: string[];
  /** A row that only one side has is null on the other. */
  samples: { before: SampleRow | null; after: SampleRow | null }[];
}

/** From the table to the source. The counts are what a run would do. */
export interface TargetContrast extends Contrast {
  /** Rows that differ from the source although a run would leave them as they are. */
  kept: number;
}

export interface WindowFinding {
  window: string;
  reproducible: boolean;
  matchesTarget: boolean;
  /** From the first computation to the second, if they differ. */
  computations: Contrast | null;
  target: TargetContrast | null;
  causes: string[];
  /** Why a run would fail this window. */
  failure: { code: FailureCode; message: string; detail: string | null } | null;
}

export interface VerifyReport {
  pipeline: string;
  reproducible: boolean;
  matchesTarget: boolean;
  /** How the windows were chosen: by the range, as those that are loaded, or as all that a run would load. */
  selection: 'range' | 'loaded' | 'all';
  /** How many windows were computed. */
  verified: number;
  /** What a run would do to the table. */
  rows: Pick<Contrast, 'added' | 'changed' | 'removed'>;
  /** Those that differ or would fail. */
  windows: WindowFinding[];
  warnings: string[];
}

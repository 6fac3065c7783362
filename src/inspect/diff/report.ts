import type { RunStatus } from '../../protocol';
import type { SampleRow } from '../verify/report';

/** An exact decimal, or null where it cannot be known. */
export type Figure = string | null;

/** For each number column outside the key, its sum before the whole run and after it. */
export type Totals = Record<string, { before: Figure; after: Figure }>;

/** Null where a partition was swapped, and its rows can no longer be compared. */
export interface ChangeCounts {
  added: number | null;
  changed: number | null;
  removed: number | null;
}

export interface WindowDiff extends ChangeCounts {
  window: string;
  outcome: 'written' | 'unchanged' | 'frozen' | 'skipped' | 'failed';
  totals: Totals;
  /** Up to three each of the changed, the removed and the added rows. */
  samples: { before: SampleRow | null; after: SampleRow | null }[];
  /** Why a figure is null, or why the window is left alone. */
  notes: string[];
}

export interface TableDiff extends ChangeCounts {
  /** Null in a repair or an undo. */
  pipeline: string | null;
  table: string;
  key: string[];
  /** What totals add up. Windows that have no column have no rows of their own, but for those that they change. */
  totalsOf: 'windows' | 'changed rows';
  /** Of all the `windows`. */
  totals: Totals;
  /** By how much each total changes outside those windows, where keys move. */
  elsewhere: Record<string, Figure>;
  windows: WindowDiff[];
  warnings: string[];
}

/** What a waiting run will change, or a closed one changed. It is the first table's, with the others under `downstream`. */
export interface DiffReport extends TableDiff {
  runId: string;
  loadId: string;
  kind: 'run' | 'repair' | 'undo';
  status: RunStatus;
  /** While the run waits: when it is cancelled unless approved, in ISO 8601. */
  expiresAt: string | null;
  /** While the run waits: the windows that will be loaded with it. Their rows are not computed until then. */
  follows: { pipeline: string; windows: string[] }[];
  downstream: TableDiff[];
}

/** What is worked out for one table. The rest of a `TableDiff` follows from it. */
export type Findings = Pick<TableDiff, 'key' | 'totalsOf' | 'elsewhere' | 'windows' | 'warnings'>;

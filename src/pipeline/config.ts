/** A length of time, such as `90 seconds` or `3 days`. */
export type Duration = string;

/** The default export of `backfill.config.ts`. */
export interface BackfillConfig {
  pipelines: PipelineConfig[];
  /** Temporal's data converter, for the CLI and its workers. A plugin uses that of its application. */
  dataConverter?: { payloadConverterPath?: string; failureConverterPath?: string; payloadCodecs?: object[] };
}

export interface PipelineConfig {
  name: string;
  /** The slice that one load owns. Default: the whole table. */
  window?: TimeWindowConfig | IdWindowConfig | KeysConfig;
  source: SqlSourceConfig | FunctionSourceConfig;
  target: TargetConfig;
  checks?: ChecksConfig;
  /** What this pipeline reads. `lookback` is how many of its own windows back a rolling read reaches. */
  after?: UpstreamConfig | UpstreamConfig[];
  /** For each window. Default: 6 attempts, 1 second apart at first, doubling up to 1 minute. */
  retry?: RetryConfig;
  /** For each attempt at a window. Default: `1 day`. */
  timeout?: Duration;
  throttle?: { windowsPerMinute?: number; maxReplicationLag?: Duration };
  /** Bump it when logic changes in a place that the config cannot show. */
  version?: string | number;
  /** A cron string for catch-up runs, in the window's time zone. */
  schedule?: string;
  /** Accept SQL whose result cannot be pinned. Default: false. */
  allowNondeterminism?: boolean;
  /** Called at least once after a run that changed rows. */
  onChange?(event: ChangeEvent): unknown;
}

export interface KeysConfig {
  /** May be left out in `upsert` and `update`, where the window then only selects the input. */
  column?: string;
  keys: readonly (string | number | bigint)[] | { sql: string };
}

interface RangeWindowConfig {
  /** May be left out in `upsert` and `update`, where the window then only selects the input. */
  column?: string;
  /** How many finished windows a catch-up run loads again. Default: 0. */
  lookback?: number;
  /** One window for each key and range. */
  by?: KeysConfig;
}

export interface TimeWindowConfig extends RangeWindowConfig {
  /** `hour`, `day`, `week`, `month`, `quarter`, `year`, or a multiple such as `15 minutes`. */
  every: string;
  /** An IANA name. Default: `UTC`. */
  timeZone?: string;
  /** Where catch-up runs begin, and where multiples are counted from. */
  start?: string;
  /** How long after its end a window still counts as partial. Default: none. */
  delay?: Duration;
}

export interface IdWindowConfig extends RangeWindowConfig {
  size: number;
  /** Default: 0. */
  start?: number | bigint;
  /** The highest id, included. */
  end?: number | bigint | { sql: string };
}

export interface SourceConfig {
  /** What a row outside its window does. Default: `fail`. */
  outsideWindow?: 'fail' | 'drop';
}

export interface SqlSourceConfig extends SourceConfig {
  /** One query, with `:start`, `:end` (exclusive), `:key` and `:seed`. */
  sql: string;
  /** The URL of another PostgreSQL to read from. Default: the target database. */
  database?: string;
}

export type Rows = Iterable<object> | AsyncIterable<object>;

export interface FunctionSourceConfig extends SourceConfig {
  rows(ctx: SourceContext): Rows | Promise<Rows>;
  /** A zod schema for each row. Its output is what gets loaded. */
  schema?: RowSchema;
}

/** The part of a zod schema that a function source uses. */
export interface RowSchema {
  safeParse(
    row: unknown,
  ):
    | { success: true; data: unknown }
    | { success: false; error: { issues: readonly { path: readonly PropertyKey[]; message: string }[] } };
}

export interface SourceContext {
  /** An ISO 8601 time in the window's zone, or an id. Empty where the window has no range. */
  start: string;
  /** Exclusive. */
  end: string;
  /** Empty where the window has no key. */
  key: string;
  /** The window's end, or the run's start where the window is not one of time. */
  now: Date;
  /** Like `Math.random`, seeded by pipeline and window. */
  random(): number;
  /** Aborted when the attempt is cancelled, times out or loses its connection. */
  signal: AbortSignal;
}

export interface TargetConfig {
  /** Named as in SQL. */
  table: string;
  /** Default: `overwrite`. */
  mode?: 'overwrite' | 'upsert' | 'update' | 'append';
  /** The columns that identify a row, or `'*'` for the whole row. */
  key?: readonly string[] | string;
  /** The column whose highest value wins among rows with one key. */
  latestBy?: string;
  /** For `overwrite`. Default: `auto`. */
  strategy?: 'auto' | 'swap' | 'rewrite';
  /** What happens when an empty source would wipe existing rows. Default: `fail`. */
  onEmpty?: 'fail' | 'clear' | 'keep';
  /** A text column that gets the `loadId` of the run that wrote the row. */
  loadIdColumn?: string;
  /** How long replaced rows are kept. Default: `3 days`. */
  undoFor?: Duration | false;
}

export interface ChecksConfig {
  notNull?: readonly string[];
  minRows?: number;
  /** A fraction of the window's present count. */
  maxRowChange?: number;
  /** Queries over `:staged` that return the bad rows. */
  sql?: Record<string, string>;
}

export type UpstreamConfig =
  string | { pipeline: string; lookback?: number } | { table: string; lookback?: number };

export interface RetryConfig {
  maximumAttempts?: number;
  initialInterval?: Duration | number;
  maximumInterval?: Duration | number;
  backoffCoefficient?: number;
  /** Failure codes, or names of errors that a function source throws. */
  nonRetryableErrorTypes?: readonly string[];
}

export interface ChangeEvent {
  pipeline: string;
  table: string;
  runId: string;
  loadId: string;
  /** The labels of the windows whose rows changed, in order. */
  windows: string[];
  /** The same windows with their bounds, as a function source sees them. */
  ranges: { window: string; start: string | null; end: string | null; key: string | null }[];
}

/** Adds types to a config, and nothing else. */
export function defineConfig(config: BackfillConfig): BackfillConfig {
  return config;
}

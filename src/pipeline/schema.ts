import { z } from 'zod';
import { DAY, MINUTE, parseDuration, SECOND } from '../windows/duration';
import type { ChangeEvent } from './config';
import { callback, duration, fields, kinds, parsed, text } from './fields';
import { sourceSchema } from './source-schema';
import { windowSchema } from './window-schema';

const target = fields({
  table: text,
  mode: z.enum(['overwrite', 'upsert', 'update', 'append']).default('overwrite'),
  key: z
    .union(
      [z.literal('*'), text.transform((name) => [name]), z.array(text).min(1)],
      "expected column names or '*'",
    )
    .optional(),
  latestBy: text.optional(),
  strategy: z.enum(['auto', 'swap', 'rewrite']).default('auto'),
  onEmpty: z.enum(['fail', 'clear', 'keep']).default('fail'),
  loadIdColumn: text.optional(),
  undoFor: z
    .preprocess(
      (value) => (value === false ? '0 ms' : value),
      parsed(parseDuration, "a duration such as '3 days', or false"),
    )
    .default(3 * DAY),
});

const checks = fields({
  notNull: z.array(text).default([]),
  minRows: z.int().min(0).optional(),
  maxRowChange: z.number().min(0).optional(),
  sql: z.record(text, text).default({}),
});

const lookback = z.int().min(0).max(100_000).default(0);
const upstream = z.preprocess(
  (value) => (typeof value === 'string' ? { pipeline: value } : value),
  kinds({ pipeline: fields({ pipeline: text, lookback }), table: fields({ table: text, lookback }) }),
);

const positiveDuration = duration.refine((ms) => ms > 0, 'must be longer than 0');
// Temporal's own retry policies also take milliseconds.
const interval = z.preprocess(
  (value) => (typeof value === 'number' ? `${value} ms` : value),
  positiveDuration,
);

const retry = fields({
  maximumAttempts: z
    .int('expected a whole number; retries are finite')
    .min(1, 'must be 1 or more; retries are finite')
    .max(1e6)
    .default(6),
  initialInterval: interval.default(SECOND),
  maximumInterval: interval.default(MINUTE),
  backoffCoefficient: z.number().min(1).default(2),
  nonRetryableErrorTypes: z.array(text).default([]),
}).transform((policy) => ({
  ...policy,
  maximumInterval: Math.max(policy.maximumInterval, policy.initialInterval),
}));

const pipeline = fields({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u, 'use up to 100 letters, digits, "_", "." and "-"'),
  window: windowSchema.default({}),
  source: sourceSchema,
  target,
  checks: checks.prefault({}),
  after: z
    .preprocess((value) => (Array.isArray(value) ? (value as unknown) : [value]), z.array(upstream))
    .default([]),
  retry: retry.prefault({}),
  timeout: positiveDuration.default(DAY),
  throttle: fields({
    windowsPerMinute: z.number().positive().optional(),
    maxReplicationLag: positiveDuration.optional(),
  }).default({}),
  version: z.union([z.string(), z.number()]).transform(String).default(''),
  schedule: text.optional(),
  allowNondeterminism: z.boolean().default(false),
  onChange: callback<(event: ChangeEvent) => unknown>().optional(),
});

export const configSchema = fields({
  pipelines: z.array(pipeline),
  dataConverter: fields({
    payloadConverterPath: text.optional(),
    failureConverterPath: text.optional(),
    payloadCodecs: z.array(z.custom<object>()).optional(),
  }).optional(),
});

/** A validated pipeline, with its defaults filled in and its durations in milliseconds. */
export type Pipeline = z.output<typeof pipeline> & {
  /** What its file paths are relative to. */
  folder: string;
};

export type Project = Omit<z.output<typeof configSchema>, 'pipelines'> & { pipelines: Pipeline[] };

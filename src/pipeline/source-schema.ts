import { z } from 'zod';
import type { FunctionSourceConfig, RowSchema } from './config';
import { callback, fields, kinds, text } from './fields';

const outsideWindow = z.enum(['fail', 'drop']).default('fail');

const sql = fields({ sql: text, database: text.optional(), outsideWindow });

const rows = fields({
  rows: callback<FunctionSourceConfig['rows']>(),
  schema: z
    .custom<RowSchema>(
      (value) => typeof (value as RowSchema | null)?.safeParse === 'function',
      'expected a zod schema',
    )
    .optional(),
  outsideWindow,
});

export type SqlSourceSettings = z.output<typeof sql>;
export type FunctionSourceSettings = z.output<typeof rows>;

export const sourceSchema = kinds({ sql, rows });

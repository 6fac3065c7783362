import { encodingExists } from 'iconv-lite';
import { z } from 'zod';
import type { FunctionSourceConfig, RowSchema } from './config';
import { callback, duration, fields, kinds, text } from './fields';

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

const csv = fields({
  separator: z
    .string()
    .regex(/^(?![a-z\d"])\p{ASCII}$(?<![\0\r\n])/iu, "expected one character, such as ';' or '\\t'")
    .optional(),
  quote: z.literal(false, 'expected false, for files in which a quotation mark is plain text').optional(),
  encoding: text
    .refine(encodingExists, "expected an encoding such as 'utf-8', 'windows-1250' or 'shift_jis'")
    .optional(),
  header: z
    .union([z.int().min(1), z.array(text).min(1)], "expected a line's number, or the names of the fields")
    .optional(),
  skip: z.array(text).optional(),
  trim: z.boolean().optional(),
  nulls: z.array(z.string()).optional(),
  decimal: z.enum(['.', ',']).optional(),
  dateOrder: z.enum(['DMY', 'MDY', 'YMD']).optional(),
  dateNumbers: z.enum(['seconds', 'milliseconds', 'spreadsheet']).optional(),
});

const files = fields({
  files: text.refine(
    (pattern) => !/\{(?!(yyyy|MM|dd|HH|key)\})[\w-]*\}/.test(pattern),
    'the placeholders are {yyyy}, {MM}, {dd}, {HH} and {key}, each in braces of its own',
  ),
  columns: z.record(text, text).optional(),
  waitFor: duration.optional(),
  csv: csv.optional(),
  outsideWindow,
});

export type FileSourceSettings = z.output<typeof files>;
export type SqlSourceSettings = z.output<typeof sql>;
export type FunctionSourceSettings = z.output<typeof rows>;

export const sourceSchema = kinds({ sql, files, rows });

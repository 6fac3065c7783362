import type { Column } from '../../../postgres/table';

/** How a column's values are read. PostgreSQL alone judges `text` and `other`. */
export type Kind = 'integer' | 'decimal' | 'date' | 'boolean' | 'text' | 'other';

const KINDS = new Map<string, Kind>([
  ...['int2', 'int4', 'int8'].map((name) => [name, 'integer'] as const),
  ...['numeric', 'float4', 'float8'].map((name) => [name, 'decimal'] as const),
  ...['date', 'timestamp', 'timestamptz'].map((name) => [name, 'date'] as const),
  ['bool', 'boolean'],
  ['bytea', 'text'],
]);

export function kindOf({ typeName, category }: Column): Kind {
  return KINDS.get(typeName) ?? (category === 'S' ? 'text' : 'other');
}

// Pipelines whose fingerprints, grids and seeds the release recorded, with a window's label for each.
const sql = { sql: 'select 1' };
const pipeline = (name, window, source, target = {}, rest = {}) => ({
  name,
  window,
  source,
  target: { table: 'dst', ...target },
  ...rest,
});

export const CONFIGS = [
  ['all', pipeline('whole', undefined, sql)],
  ['2025-03-30', pipeline('berlin', { column: 'day', every: 'day', timeZone: 'Europe/Berlin' }, sql)],
  ['2025-03-30', pipeline('lower', { column: 'day', every: 'day', timeZone: 'europe/berlin' }, sql)],
  ['2025-W05', pipeline('weekly', { column: 'day', every: 'week' }, { sql: 'select\r\n1' }, { key: '*' })],
  [
    'eu/2025-01',
    pipeline('tenants', { column: 'day', every: 'month', by: { column: 'region', keys: ['eu'] } }, sql),
  ],
  ['eu', pipeline('keys', { column: 'region', keys: { sql: 'select 1' } }, sql, { mode: 'append' })],
  [
    '0-999',
    pipeline('ids', { column: 'id', size: 1000 }, sql, { mode: 'update', key: 'id' }, { version: 2 }),
  ],
  [
    '2025-01-01T00:15Z',
    pipeline(
      'remote',
      { every: '15 minutes' },
      { ...sql, database: 'postgres://elsewhere/db', outsideWindow: 'drop' },
      { mode: 'upsert', key: ['a', 'b'], latestBy: 'at' },
    ),
  ],
  [
    '2025-01-01',
    pipeline(
      'größe',
      { column: 'day', every: 'day' },
      { files: 'in/{yyyy}/*.csv', columns: { b: 'B', a: 'A' }, csv: { decimal: ',' }, waitFor: '1 hour' },
    ),
  ],
];

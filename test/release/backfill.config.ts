// The release loaded this very text. An edit here needs a new recording.
const window = { column: 'day', every: 'day', start: '2025-01-01' };
const source = { sql: 'select * from src where day >= :start and day < :end' };
const copy = (name, target, rest = {}) => ({
  name,
  window,
  source,
  target: { table: name, ...target },
  ...rest,
});
const version = Number(process.env.DATA_VERSION ?? 2);

export default {
  pipelines: [
    copy('rewritten', { strategy: 'rewrite', key: ['id'] }, { schedule: '30 3 29 2 *' }),
    copy('keyless', { strategy: 'rewrite', loadIdColumn: 'load_id' }),
    copy('swapped', { strategy: 'swap', key: ['id'] }),
    copy('upserted', { mode: 'upsert', key: ['id'], latestBy: 'v' }),
    copy('supplied', { mode: 'upsert', key: ['id'] }, { window: { every: 'day', start: '2025-01-01' } }),
    copy('updated', { mode: 'update', key: ['id'] }),
    copy('appended', { mode: 'append', key: ['id'] }),
    copy('logged', { mode: 'append' }),
    copy('filed', {}, { source: { files: 'orders.csv' } }),
    copy(
      'computed',
      {},
      {
        source: {
          async *rows(ctx: { start: string; random(): number }) {
            const amount: number = Math.floor(ctx.random() * 1000);
            yield { day: ctx.start, id: version, v: amount };
          },
        },
      },
    ),
    copy(
      'derived',
      {},
      {
        after: 'rewritten',
        source: {
          sql: `select day, count(*) as id, sum(v) + (random() * 100)::int as v
                from rewritten where day >= :start and day < :end group by 1`,
        },
      },
    ),
  ],
};

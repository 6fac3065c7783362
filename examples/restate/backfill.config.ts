import { defineConfig } from 'temporal-backfill';

// The change of logic: from release 2 on, refunds no longer count as revenue.
const amount = process.env.RELEASE === '1' ? 'total' : 'total - refunded';

export default defineConfig({
  pipelines: [
    {
      name: 'revenue',
      window: { column: 'month', every: 'month', start: '2025-01', end: '2025-06' },
      source: {
        sql: `select :start as month, region, sum(${amount}) as revenue
              from sales where sold_on >= :start and sold_on < :end group by region`,
      },
      target: { table: 'revenue', key: ['month', 'region'] },
      frozen: { sql: 'select month from closed_months' },
    },
    {
      name: 'quarters',
      window: { column: 'quarter', every: 'quarter' },
      source: {
        sql: 'select :start as quarter, sum(revenue) as revenue from revenue where month >= :start and month < :end',
      },
      target: { table: 'quarters' },
      after: 'revenue',
    },
  ],
});

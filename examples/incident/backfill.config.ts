// Three rollups of `orders`, a table that some other job loads.
import { defineConfig } from 'temporal-backfill';

export default defineConfig({
  pipelines: [
    {
      name: 'daily_revenue',
      window: { column: 'day', every: 'day' },
      after: { table: 'orders' },
      source: {
        sql: `select ordered_at::date as day, count(*) as orders, sum(amount) as revenue
              from orders where ordered_at >= :start and ordered_at < :end group by 1`,
      },
      target: { table: 'daily_revenue', key: ['day'] },
    },
    {
      name: 'monthly_revenue',
      window: { column: 'month', every: 'month' },
      after: 'daily_revenue',
      source: {
        sql: `select date_trunc('month', day)::date as month, sum(revenue) as revenue
              from daily_revenue where day >= :start and day < :end group by 1`,
      },
      target: { table: 'monthly_revenue', key: ['month'] },
      onChange: ({ table, windows }) => console.error(`onChange: ${table} changed in ${windows.join(', ')}`),
    },
    {
      name: 'rolling_revenue',
      window: { column: 'day', every: 'day' },
      after: { pipeline: 'daily_revenue', lookback: 6 },
      source: {
        sql: `select :start::date as day, sum(revenue) as revenue
              from daily_revenue where day >= :start::date - 6 and day < :end having count(*) > 0`,
      },
      target: { table: 'rolling_revenue', key: ['day'] },
    },
  ],
});

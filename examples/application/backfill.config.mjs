import { defineConfig } from 'temporal-backfill';

export default defineConfig({
  pipelines: [
    {
      name: 'customer_revenue',
      window: {
        column: 'day',
        every: 'day',
        by: { column: 'customer', keys: { sql: 'select distinct customer from orders' } },
      },
      source: {
        sql: `select customer, ordered_on as day, sum(total) as revenue from orders
              where customer = :key and ordered_on >= :start and ordered_on < :end group by 1, 2`,
      },
      target: { table: 'customer_revenue', key: ['customer', 'day'] },
    },
  ],
});

// Flights from the US Bureau of Transportation Statistics, as published in the vega-datasets package.
import { readFileSync } from 'node:fs';
import { defineConfig } from 'temporal-backfill';

type Flight = { date: string; delay: number; distance: number; origin: string; destination: string };

const file = new URL('../../node_modules/vega-datasets/data/flights-20k.json', import.meta.url);
const flights = (JSON.parse(readFileSync(file, 'utf8')) as Flight[]).map(({ date, ...rest }) => ({
  departed_at: date.replaceAll('/', '-'),
  ...rest,
}));

export default defineConfig({
  pipelines: [
    {
      name: 'flights',
      window: { column: 'departed_at', every: 'day', start: '2001-01-01' },
      source: {
        rows: ({ start }) => flights.filter((flight) => flight.departed_at.startsWith(start.slice(0, 10))),
      },
      target: { table: 'flights', strategy: 'swap' },
    },
    {
      name: 'daily_delays',
      window: { column: 'day', every: 'day', start: '2001-01-01' },
      after: 'flights',
      source: {
        sql: `select departed_at::date as day, count(*) as flights, sum(delay) as total_delay,
                     round(avg(delay), 1) as mean_delay
              from flights where departed_at >= :start and departed_at < :end group by 1`,
      },
      target: { table: 'daily_delays', key: ['day'] },
    },
  ],
});

// Flights from the US Bureau of Transportation Statistics, as published in the vega-datasets package.
import { defineConfig } from 'temporal-backfill';

const window = { column: 'departed_at', every: 'day' };

// The name has no {yyyy} or {dd}, so a run reads the file once and cuts it into its windows.
const source = {
  files: '../../node_modules/vega-datasets/data/flights-3m.parquet',
  columns: { departed_at: 'date' },
};

export default defineConfig({
  pipelines: [
    { name: 'all_flights', window, source, target: { table: 'all_flights' } },
    { name: 'distinct_flights', window, source, target: { table: 'distinct_flights', key: '*' } },
  ],
});

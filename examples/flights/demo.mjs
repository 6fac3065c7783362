import { tour } from '../tour.mjs';

await tour(import.meta.url, async ({ say, sql, sqlFile, backfill }) => {
  const load = async () => {
    await backfill('run flights --from 2001-01 --to 2001-03');
    await backfill('run daily_delays --from 2001-01 --to 2001-03');
    const [flights] = await sql(
      'select count(distinct tableoid) as partitions, count(*) as rows, sum(delay) as delay from flights',
    );
    const [rollup] = await sql('select count(*) as days, sum(total_delay) as delay from daily_delays');
    say(
      `flights:      ${flights.partitions} daily partitions, ${flights.rows} rows, sum(delay) = ${flights.delay}`,
    );
    console.log(`daily_delays: ${rollup.days} days, sum(total_delay) = ${rollup.delay}`);
  };

  await sqlFile('schema.sql');
  say(
    'Loading real US flights (US Bureau of Transportation Statistics), and a daily rollup of their delays.',
  );
  await load();
  say('Now the careless rerun. Every window is compared with the table, and nothing is doubled.');
  await load();
});

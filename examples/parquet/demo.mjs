import { tour } from '../tour.mjs';

await tour(import.meta.url, async ({ say, sql, sqlFile, backfill }) => {
  const load = async (name) => {
    await backfill(`run ${name} --from 2001-01-01 --to 2001-07-01`);
    const [{ partitions, rows, delay }] = await sql(
      `select count(distinct tableoid) as partitions, count(*) as rows, sum(delay) as delay from ${name}`,
    );
    say(`${name}: ${partitions} daily partitions, ${rows} rows, sum(delay) = ${delay}`);
  };

  await sqlFile('schema.sql');
  say(
    'Loading three million real US flights (US Bureau of Transportation Statistics) from one Parquet file.',
  );
  await load('all_flights');
  say("The file repeats some rows. With key: '*' they are absorbed and counted.");
  await load('distinct_flights');
});

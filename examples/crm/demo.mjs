import { tour } from '../tour.mjs';
import { startApi } from './api.mjs';

const api = await startApi();
await tour(import.meta.url, async ({ env, say, sql, backfill }) => {
  env.CRM_URL = api.url;
  const show = async () => {
    const [{ rows, customers }] = await sql(
      `select count(*) as rows, count(*) filter (where stage = 'customer') as customers from contacts`,
    );
    say(
      `contacts: ${rows} rows, ${customers} customers. The API has refused ${api.stats.refused} of ${api.stats.requests} requests.`,
    );
  };

  await sql(
    'drop table if exists contacts; create table contacts (id int primary key, email text, stage text, updated_at timestamptz)',
  );
  say('A week of contacts, from an API that pages, repeats records and limits its rate.');
  await backfill('run contacts --from 2025-01-01 --to 2025-01-07');
  await show();

  say('On 8 January, 40 of them become customers. An overlapping run changes those rows and no others.');
  for (const contact of api.contacts.slice(0, 40))
    Object.assign(contact, { stage: 'customer', updated_at: '2025-01-08T09:00:00.000Z' });
  await backfill('run contacts --from 2025-01-01 --to 2025-01-08');
  await show();
});
api.close();

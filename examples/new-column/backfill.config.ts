import { defineConfig } from 'temporal-backfill';

export default defineConfig({
  pipelines: [
    {
      name: 'email_domain',
      window: { column: 'id', size: 5000, end: { sql: 'select max(id) from accounts' } },
      source: {
        sql: `select id, split_part(email, '@', 2) as domain from accounts where id >= :start and id < :end`,
      },
      target: { table: 'accounts', mode: 'update', key: ['id'] },
      checks: { notNull: ['domain'] },
    },
  ],
});

import { mkdtempSync, rmSync, chmodSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { spawnSync } from 'node:child_process';
import { freePort } from '../../src/local/daemon';
import { serverUser } from '../../src/local/command';
import { copyDaily, JAN_1_TO_3, useBackfill } from '../support/backfill';
import { launch } from '../support/cli';
import { query, until } from '../support/database';

const t = useBackfill();
const role = `${t.name}_role`;
const env = { PATH: `${process.env.PATH}:/usr/sbin` };
const installed = spawnSync('pgbouncer', ['--version'], { env }).status === 0;
const sleepers = () =>
  t.value(`select count(*)::int from pg_stat_activity where usename = $1 and wait_event = 'PgSleep'`, [role]);

// .ci/run installs PgBouncer.
(installed ? describe : describe.skip)('through PgBouncer in transaction mode, as an ordinary role', () => {
  let folder, bouncer, url;

  beforeAll(async () => {
    await t.sql(`create role ${role} login password 'secret'; grant create on database ${t.name} to ${role}`);
    const [port, server] = [await freePort(), new URL(t.url)];
    folder = mkdtempSync(join(tmpdir(), 'backfill-pooler-'));
    chmodSync(folder, 0o755);
    writeFileSync(join(folder, 'users'), `"${role}" "secret"\n`);
    const settings = [
      ...['[databases]', `${t.name} = host=${server.hostname} port=${server.port}`, '[pgbouncer]'],
      ...['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
      ...['auth_type = md5', 'auth_file = users', 'pool_mode = transaction', 'default_pool_size = 5'],
      // Each transaction gets another server connection, so whatever relies on a session breaks.
      'server_round_robin = 1',
    ];
    writeFileSync(join(folder, 'pgbouncer.ini'), `${settings.join('\n')}\n`);
    bouncer = launch('pgbouncer', ['pgbouncer.ini'], { cwd: folder, env, ...(await serverUser()) });
    await bouncer.prints(/process up/);
    url = `postgres://${role}:secret@127.0.0.1:${port}/${t.name}`;
  });
  beforeEach(() =>
    t.sql(`grant all on schema public to ${role}; set local role ${role};
      create table src as select date '2025-01-01' + i % 3 as day, i as id, i as n from generate_series(1, 300) i`),
  );
  afterAll(async () => {
    bouncer.child.kill('SIGTERM');
    await bouncer.done;
    rmSync(folder, { recursive: true });
    await t.sql(`drop owned by ${role} cascade; drop role ${role}`);
  });

  test('every mode and strategy gives the right table, and no setting leaks to other clients', async () => {
    const zoned = { window: { column: 'day', every: 'day', timeZone: 'Asia/Tokyo' } };
    const targets = [
      { table: 'swapped', strategy: 'swap' },
      { table: 'rewritten', strategy: 'rewrite' },
      { table: 'upserted', mode: 'upsert', key: ['id'] },
    ];
    const settings = `select current_setting('TimeZone') zone, current_setting('row_security') rls, current_setting('application_name') ~ '/' tagged`;
    const usual = await query(url, settings);
    await t.through(url, async () => {
      await t.load(copyDaily({ table: 'appended', mode: 'append', key: ['id'] }), JAN_1_TO_3);
      expect(await t.dump('appended')).toEqual(await t.dump('src'));
      for (const target of targets)
        await t.load(copyDaily(target, { ...zoned, name: target.table }), JAN_1_TO_3);
      await t.sql('update src set n = -n where id % 2 = 0');
      for (const target of [...targets, { table: 'appended', mode: 'update', key: ['id'] }]) {
        const { windows } = await t.load(copyDaily(target, { ...zoned, name: target.table }), JAN_1_TO_3);
        expect([windows.written, await t.dump(target.table)]).toEqual([3, await t.dump('src')]);
      }
    });
    for (let client = 0; client < 5; client++) expect(await query(url, settings)).toEqual(usual);
  });

  test('a cancel ends the queries of its run, and not that of a bystander', async () => {
    const sql = `select src.* from src, pg_sleep(case when :start > '2025-01-01' then 600 else 0 end) where day = :start`;
    const bystander = query(url, 'select pg_sleep(600) as bystander').catch(() => 'ended');
    await t.through(url, async () => {
      const run = await t.start(copyDaily({}, { source: { sql } }), JAN_1_TO_3);
      await until(async () => (await sleepers()) === 3 && (await t.dump('dst')).length > 0);
      expect(await run.cancel()).toMatchObject({
        status: 'cancelled',
        windows: { written: 1, cancelled: 2 },
      });
      await until(async () => (await sleepers()) === 1);
    });
    const ended = `select pg_cancel_backend(pid) from pg_stat_activity where usename = '${role}' and query ~ 'bystander'`;
    expect([await t.dump(`(${ended})`), await bystander]).toEqual([['(t)'], 'ended']);
    expect(await t.dump('dst')).toEqual(await t.dump(`(select * from src where day = '2025-01-01')`));
  });
});

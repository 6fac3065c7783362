// Records what a release stores. Give it a built checkout of that release:
//   node test/release/record.mjs path/to/checkout
// A recording is never made again with later code: that would hide the very break it is to find.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CONFIGS } from './configs.mjs';

const checkout = resolve(process.argv[2]);
const release = createRequire(join(checkout, 'dist', 'index.js'));
const here = fileURLToPath(new URL('.', import.meta.url));
const commit = execFileSync('git', ['rev-parse', '--short=7', 'HEAD'], { cwd: checkout }).toString().trim();
const folder = mkdtempSync(join(tmpdir(), 'backfill-release-'));
const { startLocalTemporal, stopLocalServers } = release('./local');
const postgres = await release('./local/scratch-postgres').startScratchPostgres({ log_statement: 'all' });
const { address } = await startLocalTemporal(folder, () => undefined);
const db = new (release('pg').Client)(postgres.url);
await db.connect();

const PLAIN = 'rewritten upserted supplied updated appended logged filed computed derived'.split(' ');
const TABLES = [...PLAIN, 'keyless', 'swapped', 'doubled'];
const RANGE = ['--from', '2025-01-01', '--to', '2025-01-03'];
const env = { DATABASE_URL: postgres.url, TEMPORAL_ADDRESS: address, BACKFILL_TASK_QUEUE: 'released' };
const cli = (args, DATA_VERSION = 2) =>
  JSON.parse(
    execFileSync(process.execPath, [join(checkout, 'dist/cli/main.js'), ...args, '--json'], {
      cwd: folder,
      env: { ...process.env, ...env, DATA_VERSION },
    }),
  );

async function tables() {
  const rows = {};
  for (const table of TABLES)
    rows[table] = (await db.query(`select t::text from ${table} t`)).rows.map(({ t }) => t).sort();
  return rows;
}

async function loadAll(version) {
  const csv = await postgres.run('psql', ['--csv', '--command', 'table src']);
  writeFileSync(join(folder, 'orders.csv'), csv);
  return [...PLAIN, 'keyless', 'swapped']
    .filter((name) => name !== 'derived')
    .map((name) => cli(['run', name, ...RANGE, '--worker', '--downstream'], version).runId);
}

async function recordLedger() {
  copyFileSync(join(here, 'backfill.config.ts'), join(folder, 'backfill.config.ts'));
  writeFileSync(join(folder, 'package.json'), '{ "name": "released" }');
  await db.query(`
    create table src as select date '2025-01-01' + n % 3 as day, n as id, n * 10.5 as v from generate_series(1, 9) n;
    ${PLAIN.map((name) => `create table ${name} (like src);`).join('')}
    create table keyless (like src, load_id text, serial_no int generated always as identity);
    create table swapped (like src, primary key (day, id)) partition by range (day);
    create table doubled as table src union all table src;
    insert into updated select day, id from src`);
  const empty = await tables();
  const first = await loadAll(1);
  const between = await tables();
  await db.query(`update src set v = v + 1 where id % 2 = 0; delete from src where id = 3;
    insert into src values ('2025-01-02', 10, 100), ('2025-01-03', 11, null)`);
  const second = await loadAll(2);
  second.push(cli('repair doubled --key id --column day --identical --apply'.split(' ')).runId);
  const last = await tables();
  await db.query(`update src set v = -v`);
  const undo = cli(['undo', cli(['run', 'keyless', ...RANGE, '--worker']).runId]).runId;
  await db.query(`update src set v = -v`);
  const dump = await postgres.run('pg_dump', ['--no-owner', '--inserts', '--rows-per-insert=100']);
  writeFileSync(join(here, 'recorded', `${commit}.sql`), dump.replace(/^(--|\\).*\n|^\n/gm, ''));
  const csv = readFileSync(join(folder, 'orders.csv'), 'utf8');
  return { runs: { first, second, undo }, rows: { empty, between, last }, csv };
}

async function recordSchedule() {
  const [{ scheduleId }] = cli(['schedule', 'sync']).schedules;
  const connection = await release('@temporalio/client').Connection.connect({ address });
  const found = await connection.workflowService.describeSchedule({ namespace: 'default', scheduleId });
  await connection.close();
  return { scheduleId, schedule: found.toJSON().schedule };
}

function recordRecipes() {
  return CONFIGS.map(([label, config]) => {
    const [pipeline] = release('./pipeline/project').parseConfig({ pipelines: [config] }).pipelines;
    const layout = release('./load/layout').layoutOf(pipeline, undefined);
    const { seed } = release('./load/job').readingOf(null, pipeline, layout, { label, span: null }, 0);
    const fingerprint = release('./pipeline/fingerprint').fingerprintOf(pipeline);
    return { name: pipeline.name, fingerprint, grid: layout.grid.id, seed };
  });
}

/** The names that reached the server, with their numbers and labels left open. */
async function recordLocks() {
  const log = readFileSync(join(postgres.workFolder, '..', 'server.log'), 'utf8');
  const calls = [...log.matchAll(/pg_advisory_xact_lock\w*\(hashtextextended\('[^']*', 0\)\)/g)];
  return [
    ...new Set(calls.map(([call]) => call.replace(/stage_\w+/, 'STAGE').replace(/\b[1-9][\d-]*/g, 'N'))),
  ].sort();
}

try {
  const facts = {
    ...(await recordLedger()),
    ...(await recordSchedule()),
    recipes: recordRecipes(),
    locks: await recordLocks(),
  };
  writeFileSync(join(here, 'recorded', `${commit}.json`), `${JSON.stringify(facts, null, 1)}\n`);
} finally {
  await db.end();
  await Promise.all([postgres.remove(), stopLocalServers(folder)]);
  rmSync(folder, { recursive: true, force: true });
}

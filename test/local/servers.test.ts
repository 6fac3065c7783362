import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, Client as TemporalClient } from '@temporalio/client';
import { Client } from 'pg';
import { findLocalServers, startLocalPostgres, startLocalTemporal, stopLocalServers } from '../../src/local';
import { readRecord } from '../../src/local/daemon-record';
import { identify, isAlive } from '../../src/local/daemon-record';

// mkdtemp's folder has mode 0700, so under root every test here is also one of a private parent.
const parent = mkdtempSync(join(tmpdir(), 'backfill-local-'));
const home = join(parent, `it's 100% a "long" path? #1 $é`, 'x'.repeat(200), '.backfill');
const said: string[] = [];
const say = (line: string) => void said.push(line);
const startBoth = async () => {
  const [postgres, temporal] = await Promise.all([
    startLocalPostgres(home, say),
    startLocalTemporal(home, say),
  ]);
  return { postgres, temporal };
};
const recordOf = (server: string) => readRecord(join(home, server))!;

async function query(url: string, sql: string) {
  const client = new Client(url);
  try {
    await client.connect();
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

async function withTemporal<T>(address: string, use: (client: TemporalClient) => Promise<T>) {
  const connection = await Connection.connect({ address });
  return use(new TemporalClient({ connection })).finally(() => connection.close());
}

let first: Awaited<ReturnType<typeof startBoth>>;
let concurrent: (typeof first)[];

async function expectDataKept({ postgres, temporal }: typeof first) {
  expect(await query(postgres.url, 'select * from kept')).toEqual([{ n: 1 }]);
  const kept = await withTemporal(temporal.address, (client) => client.workflow.getHandle('kept').describe());
  expect(kept.status.name).toBe('RUNNING');
}

beforeAll(async () => {
  concurrent = await Promise.all([startBoth(), startBoth(), startBoth()]);
  first = concurrent[0]!;
  await query(first.postgres.url, 'create table kept as select 1 as n');
  await withTemporal(first.temporal.address, (client) =>
    client.workflow.start('waits', { workflowId: 'kept', taskQueue: 'unserved' }),
  );
});

afterAll(async () => {
  await stopLocalServers(home);
  rmSync(parent, { recursive: true, force: true });
});

test('concurrent and repeated starts share one server of each kind', async () => {
  expect([...concurrent, await startBoth()]).toEqual([first, first, first, first]);
  expect(said.filter((line) => line.startsWith('Starting'))).toHaveLength(2);
  expect(await findLocalServers(home)).toEqual(first);
});

test('PostgreSQL is durable, speaks UTF8 and listens on loopback only', async () => {
  const names = [
    'fsync',
    'wal_level',
    'server_encoding',
    'listen_addresses',
    'unix_socket_directories',
    'is_superuser',
  ];
  const [row] = await query(
    first.postgres.url,
    `select ${names.map((name) => `current_setting('${name}') as ${name}`)}`,
  );
  expect(Object.values(row)).toEqual(['on', 'replica', 'UTF8', '127.0.0.1', '', 'on']);
});

test('PostgreSQL demands the password, which only its owner can read', async () => {
  const wrong = Object.assign(new URL(first.postgres.url), { password: 'wrong' });
  await expect(query(wrong.href, 'select')).rejects.toMatchObject({ code: '28P01' });
  expect(statSync(join(home, 'postgres', 'password')).mode & 0o777).toBe(0o600);
});

test('the data is under home, ignored by git, and a private parent stays private', () => {
  expect(existsSync(join(home, 'postgres', 'data', 'PG_VERSION'))).toBe(true);
  expect(existsSync(join(home, 'temporal', 'temporal.db'))).toBe(true);
  expect(statSync(join(home, 'postgres', 'data')).uid).not.toBe(0);
  expect(readFileSync(join(home, '.gitignore'), 'utf8')).toBe('*\n');
  expect(statSync(parent).mode & 0o777).toBe(0o700);
});

test('looking for servers, or stopping them, creates nothing', async () => {
  const unused = join(parent, 'unused');
  expect(await findLocalServers(unused)).toEqual({});
  expect(await stopLocalServers(unused)).toEqual([]);
  expect(existsSync(unused)).toBe(false);
});

test('a copy of a project neither finds nor stops the servers of the original', async () => {
  const copy = join(parent, 'copy');
  mkdirSync(join(copy, 'temporal'), { recursive: true });
  cpSync(join(home, 'temporal', 'server.json'), join(copy, 'temporal', 'server.json'));
  expect(await findLocalServers(copy)).toEqual({});
  expect(await stopLocalServers(copy)).toEqual([]);
});

test('data and addresses survive a stop and a start', async () => {
  expect(await stopLocalServers(home)).toEqual(['PostgreSQL', 'Temporal']);
  expect(await findLocalServers(home)).toEqual({});
  expect(await stopLocalServers(home)).toEqual([]);
  expect(await startBoth()).toEqual(first);
  await expectDataKept(first);
});

test('data and addresses survive kill -9', async () => {
  const killed = [recordOf('postgres'), recordOf('temporal')];
  for (const { pid } of killed) process.kill(pid, 'SIGKILL');
  while (killed.some(isAlive)) await sleep(10);
  expect(await findLocalServers(home)).toEqual({});
  expect(await startBoth()).toEqual(first);
  await expectDataKept(first);
});

test('after a reboot, a process that got the old pid is never signalled and blocks nothing', async () => {
  await stopLocalServers(home);
  const { uid, gid } = statSync(join(home, 'postgres', 'data'));
  const bystander = spawn('sleep', ['60'], process.getuid?.() === 0 ? { uid, gid, cwd: '/' } : {});
  try {
    for (const server of ['postgres', 'temporal']) {
      writeFileSync(
        join(home, server, 'server.json'),
        JSON.stringify({ ...recordOf(server), pid: bystander.pid }),
      );
    }
    writeFileSync(join(home, 'postgres', 'data', 'postmaster.pid'), `${bystander.pid}\n`);
    expect(await stopLocalServers(home)).toEqual([]);
    expect(await startLocalPostgres(home, say)).toEqual(first.postgres);
    expect(identify(bystander.pid!)).toBeDefined();
  } finally {
    bystander.kill();
  }
});

test('servers whose ports were taken move to others, with their data', async () => {
  await stopLocalServers(home);
  const ports = [recordOf('postgres').ports.sql, recordOf('temporal').ports.grpc];
  const squatters = ports.map((port) => createServer((socket) => socket.destroy()).listen(port, '127.0.0.1'));
  await Promise.all(squatters.map((squatter) => once(squatter, 'listening')));
  try {
    const moved = await startBoth();
    expect(moved.postgres.url).not.toBe(first.postgres.url);
    expect(moved.temporal.address).not.toBe(first.temporal.address);
    await expectDataKept(moved);
  } finally {
    for (const squatter of squatters) squatter.close();
  }
});

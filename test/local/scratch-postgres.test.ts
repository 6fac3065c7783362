import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startScratchPostgres } from '../support/scratch-postgres.cjs';

test('a scratch server takes settings, can be backed up, crashed and restarted, and leaves nothing', async () => {
  const server = await startScratchPostgres({ wal_level: 'logical' });
  try {
    await server.run('pg_basebackup', ['--pgdata=standby', '--checkpoint=fast', '--no-sync']);
    expect(existsSync(join(server.workFolder, 'standby', 'PG_VERSION'))).toBe(true);
    await server.run('pg_ctl', ['stop', '--mode=immediate']);
    await server.restart();
    expect(await server.run('psql', ['-XAtc', 'show wal_level'])).toBe('logical\n');
  } finally {
    await server.remove();
  }
  expect(existsSync(server.workFolder)).toBe(false);
});

// `backfill audit`, as a whole process, against the GROUP BY that one would type by hand.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { CLI } from './harness.mjs';

const ROWS = Number(process.env.BENCH_AUDIT_ROWS ?? 10_000_000);
const DAYS = 100;
const REPORT_PEAK = `data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`;

export default async function (bench) {
  const fill = (table, rows) =>
    bench.sql(`create table ${table} as
      select n::int8 as order_id, timestamptz '2025-01-01Z' + n * (interval '${DAYS * 24} hours' / ${rows}) as ordered_at,
        (n % 9973 / 100.0)::numeric(10, 2) as amount, 'nightly' as load_id from generate_series(0, ${rows - 1}) n;
      insert into ${table} select order_id, ordered_at, amount, 'retry' from ${table} where ordered_at::date = '2025-02-01'`);

  /** Returns the process's peak memory in MB. */
  async function audit(table, rows) {
    const args = [
      '--import',
      REPORT_PEAK,
      CLI,
      'audit',
      table,
      '--key',
      'order_id',
      '--column',
      'ordered_at',
      '--json',
    ];
    const child = spawn(process.execPath, args, { env: { ...process.env, DATABASE_URL: bench.url } });
    const [stdout, stderr] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    if (JSON.parse(stdout).extraRows !== rows / DAYS) throw new Error(`the audit is wrong: ${stdout}`);
    return Number(/peak (\d+)/.exec(stderr)[1]) / 1024;
  }

  console.log(`audit: ${ROWS.toLocaleString('en-US')} rows in ${DAYS} days, one day doubled, no index`);
  await fill('audit_large', ROWS);
  await fill('audit_small', ROWS / 100);
  await bench.sql('vacuum analyze audit_large, audit_small');
  let peak = 0;
  const times = await bench.sideBySide({
    'bare GROUP BY': {
      work: () =>
        bench.sql('select ordered_at::date, count(*), count(distinct order_id) from audit_large group by 1'),
    },
    audit: { work: () => audit('audit_large', ROWS), after: (mb) => (peak = Math.max(peak, mb)) },
  });
  const ratio = times.audit.seconds / times['bare GROUP BY'].seconds;
  bench.report(`${ratio.toFixed(2)}× the bare query`, 'at most 2×', ratio <= 2);
  const small = await audit('audit_small', ROWS / 100);
  bench.report(
    `${peak.toFixed(0)} MB at peak, and ${small.toFixed(0)} MB for a hundredth of the rows`,
    'flat, within 20%',
    peak <= small * 1.2,
  );
  await bench.sql('drop table audit_large, audit_small');
}

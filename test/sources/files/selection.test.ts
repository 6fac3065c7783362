import { useDatabase } from '../../support/database';
import { refused, useLanding } from './landing';

const t = useDatabase();
const landing = useLanding(t);
const times = (...values) => `at\n${values.join('\n')}\n`;

test('a window takes all the files of its periods, and says which have none', async () => {
  await t.sql('create table dst (at date)');
  landing.put({
    '2025/02/01/a.csv': times('2025-02-01'),
    '2025/02/02/deep/B.CSV': times('2025-02-02'),
    '2025/02/02/.partial.csv': 'at\n2025-0',
    '2025/03/01/a.csv': times('2025-03-01'),
  });
  const window = { column: 'at', every: 'month' };
  expect(
    await landing.stage({ files: '{yyyy}/{MM}/{dd}/**/*.{csv,tsv}' }, { window, at: '2025-02' }),
  ).toEqual({
    rows: ['(2025-02-01)', '(2025-02-02)'],
    warnings: [expect.stringMatching(/no file matches 2025\/02\/03.* or 25 more/)],
  });
});

test("waitFor requires each period's file, unless the only one is named for the window's start", async () => {
  await t.sql('create table dst (at date)');
  const stage = () =>
    landing.stage(
      { files: '{MM}{dd}.csv', waitFor: '1 hour' },
      { window: { column: 'at', every: 'week' }, at: '2025-W02' },
    );
  landing.put({ '0106.csv': times('2025-01-12') });
  expect((await stage()).rows).toEqual(['(2025-01-12)']);
  landing.put({ '0107.csv': times('2025-01-07') });
  await refused(stage(), 'source_missing', /0108\.csv or 4 more/);
});

test("a window takes only its own rows from a longer period's file, in which no row may be a stray", async () => {
  await t.sql('create table dst (at date)');
  landing.put({
    '202501.csv': times('2025-01-01', '2025-01-02'),
    '202502.csv': times('2025-02-01', '2025-03-01'),
  });
  const stage = (at, source = {}) =>
    landing.stage({ files: '{yyyy}{MM}.csv', ...source }, { window: { column: 'at', every: 'day' }, at });
  expect((await stage('2025-01-02')).rows).toEqual(['(2025-01-02)']);
  await refused(stage('2025-02-01'), 'outside_window', /202502\.csv: there is 1 row/);
  expect(await stage('2025-02-01', { outsideWindow: 'drop' })).toEqual({
    rows: ['(2025-02-01)'],
    warnings: [expect.stringContaining('dropped 1 row')],
  });
});

test('the two windows of a repeated hour share the file that is named for it', async () => {
  await t.sql('create table dst (at timestamptz)');
  landing.put({ '05-01.csv': times('2023-11-05T01:30-07:00', '2023-11-05T01:30-08:00') });
  const window = { column: 'at', every: 'hour', timeZone: 'America/Los_Angeles' };
  for (const offset of ['-07', '-08']) {
    const { rows } = await landing.stage(
      { files: '{dd}-{HH}.csv' },
      { window, at: `2023-11-05T01:00${offset}:00` },
    );
    expect(rows).toEqual([`("2023-11-05 01:30:00${offset}")`]);
  }
});

test('a key is never a glob or a path', async () => {
  await t.sql('create table dst (tenant text)');
  const keys = ['*', 'a', '[a]', '{a,b}', '$&', '{key}'];
  landing.put(
    Object.fromEntries(keys.map((key, index) => [`in (1)/${key}/${key}-x.csv`, `tenant\n${index}\n`])),
  );
  const stage = (key) =>
    landing.stage({ files: 'in (1)/{key}/{key}-*.csv' }, { window: { column: 'tenant', keys }, key });
  for (const [index, key] of keys.entries()) expect((await stage(key)).rows).toEqual([`(${index})`]);
  await refused(stage('?'), 'source_missing', /no file matches/);
  for (const key of ['..', '../a', 'a\\b', ''])
    await refused(stage(key), 'source_error', /cannot be part of a file's name/);
});

test('a placeholder that is misspelt, or that the windows cannot fill, is a fault of the config', async () => {
  await t.sql('create table dst (at date)');
  await refused(landing.stage({ files: '{YYYY}.csv' }), 'bad_config', /the placeholders are/);
  await refused(landing.stage({ files: '{yyyy}.csv' }), 'bad_config', /not of time/);
  await refused(landing.stage({ files: '{key}.csv' }), 'bad_config', /no key/);
});

test('braces may span folders', async () => {
  await t.sql('create table dst (at date)');
  landing.put({
    'x/y/a.csv': times('2025-01-01'),
    'z/a.csv': times('2025-01-02'),
    'x/a.csv': times('2025-01-03'),
  });
  expect((await landing.stage({ files: '{x/y,z}/*.csv' })).rows).toEqual(['(2025-01-01)', '(2025-01-02)']);
});

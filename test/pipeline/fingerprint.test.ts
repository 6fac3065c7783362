import { createJiti } from 'jiti';
import ts from 'typescript';
import { expectationOf, fingerprintOf, hasLogic, meetsExpectation } from '../../src/config/fingerprint';
import { parseConfig } from '../../src/config/project';

const MODULE = `import client from './some-client.js'; import { fetchPage } from './api.js'; import * as all from './all.js';
  export const SIZE = 1_000;
  export const source = {
    async *rows({ start }: { start: string }, ...rest: unknown[]): AsyncGenerator<object> {
      // A comment.
      const page = (await fetchPage<number>(start, SIZE))!;
      for await (const { id, ...more } of page?.items ?? []) yield { id: id as number, "a": \`\${id}\`, n: 1n, re: /a/g, fetchPage, v: client.get(all.x), more }
    },
  };`;
const byTsc = (module) => (code) =>
  ts.transpileModule(code, { compilerOptions: { module, target: 'es2022', esModuleInterop: true } })
    .outputText;
const COMPILERS = [
  (code) =>
    createJiti(__filename, { fsCache: false }).transform({ source: code, filename: 'config.ts', ts: true }),
  byTsc('commonjs'),
  byTsc('esnext'),
];

/** A pipeline whose function has the text that `compile` gives it. */
function compiled(compile, code = MODULE) {
  const text = /async \*rows[^]*more\s*};?\s*}/.exec(compile(code))[0];
  const rows = Object.assign(() => [], { toString: () => text });
  return parseConfig({ pipelines: [{ name: 'a', source: { rows }, target: { table: 'a' } }] }).pipelines[0];
}

test('a function has the same logic however it was compiled', () => {
  const pipelines = COMPILERS.map((compile) => compiled(compile));
  expect(pipelines.map((ours) => pipelines.map((theirs) => hasLogic(ours, fingerprintOf(theirs))))).toEqual(
    Array(3).fill(Array(3).fill(true)),
  );
});

test.each([
  ['fetchPage', 'fetchOther'],
  ['SIZE', 'LIMIT'],
  ['client', 'other'],
  ['all.x', 'all.y'],
  ['1n', '2n'],
  ['/a/g', '/b/g'],
  ['"a"', '"b"'],
  ['??', '||'],
  ['id as number', 'start'],
])('a function in which %s becomes %s has other logic', (from, to) => {
  for (const compile of COMPILERS) {
    const [edited, original] = [compiled(compile, MODULE.replaceAll(from, to)), compiled(compile)];
    expect([
      hasLogic(edited, fingerprintOf(original)),
      meetsExpectation(original, expectationOf(edited)),
    ]).toEqual([false, false]);
  }
});

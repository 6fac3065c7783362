import type { Job } from '../../load/job';
import { suspects } from '../../postgres/reactions';
import type { Inspection } from '../../sources/sql/inspection';
import { names } from '../../text';
import type { Condition } from '../conditions';
import type { Contrast, TargetContrast } from './report';

const IMPURE_CALLS: [call: RegExp, cause: string][] = [
  [/\bDate\.now\b|\bnew Date\(\)|\b(performance\.now|hrtime)\b/, 'source.rows reads the clock; use ctx.now'],
  [/\bMath\.random\b/, 'source.rows calls Math.random(); use ctx.random()'],
  [
    /\brandom(UUID|Bytes|Int)\b/,
    "source.rows draws random values; derive them from the row's key, or use ctx.random()",
  ],
];

/** Why two computations may have differed. These are suspects: nothing here tells which one it was. */
export function causesOfVariation(
  { pipeline: { source }, writable }: Job,
  inspection: Inspection | null,
  { columns }: Contrast,
): string[] {
  if ('rows' in source) {
    const found = IMPURE_CALLS.filter(([call]) => call.test(String(source.rows))).map(([, cause]) => cause);
    return found.length > 0
      ? found
      : [
          'source.rows gave other rows when it was called again; use ctx.now and ctx.random(), and read only data that holds still',
        ];
  }
  if (!inspection) return ['the input changed between the two computations'];
  const floats = writable.filter(({ name, typeName }) => columns.includes(name) && /^float/.test(typeName));
  const rounding = `a sum of floating-point numbers${floats.length > 0 ? `, as ${names(floats.map(({ name }) => name))} may be,` : ''} rounds differently in each order of its rows; cast them to numeric before adding`;
  const found = [
    ...inspection.faults,
    ...inspection.doubts,
    ...inspection.hazards,
    ...(floats.length > 0 ? [rounding] : []),
  ];
  return found.length > 0 ? found : [`the query depends on the order of its input; for example, ${rounding}`];
}

/** Why a window that is reproducible differs from the table. */
export function causeOfMismatch(
  { missing, failure, partial, staleInput, staleLogic }: Condition,
  { kept }: TargetContrast,
): string {
  if (missing) return 'the pipeline has not loaded this window';
  if (failure) return 'the last attempt to load this window failed';
  if (staleLogic) return "the pipeline's logic changed after this window was loaded";
  if (staleInput) return "the window's files or upstream data changed after it was loaded";
  if (partial) return 'the window was loaded before it was complete';
  const remedy =
    kept > 0 ? '; in this mode a run does not replace such a row, so correct it or delete it first' : '';
  return `the source's data changed, or the table was edited, after this window was loaded${remedy}`;
}

export function causesInTable({ reactions }: Job): string[] {
  return reactions.hooks.length > 0
    ? [`${suspects(reactions)} stores other values than the source gives`]
    : [];
}

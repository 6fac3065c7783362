import type { FileSourceSettings } from '../../config/schema';
import { BackfillError } from '../../errors';
import { columnList } from '../../postgres/rows';
import { literal } from '../../postgres/sql';
import type { Column } from '../../postgres/table';
import { names } from '../../text';
import type { Filled, FillRequest } from '../source';
import { asBadRow, UnfitValue } from '../values';
import { openSheet } from './formats';
import { countLines } from './formats/text';
import { Headers, mismatch } from './headers';
import { unreadable, type LandedFile } from './landed-file';
import type { Selection } from './selection';
import { badFile, badRow, Numeral, Unsettled, type Opening, type Row, type Sheet } from './sheet';
import { gatherEvidence } from './spelling/evidence';
import { Spelling } from './spelling/spelling';

const MAX_WARNINGS = 10;

/**
 * Copies files into the stage. Most have ISO dates and decimal points, and are read
 * once. At the first sign of anything else the work starts over, with each file read ahead.
 */
export async function copyFiles(
  request: FillRequest,
  { csv = {}, columns: renamed }: FileSourceSettings,
  files: readonly LandedFile[],
  period: Selection['period'],
): Promise<Filled> {
  const { db, grid, stage } = request;
  const headers = new Headers(request, renamed);
  const pass = async (thorough: boolean): Promise<Filled> => {
    const warnings = new Set<string>();
    const supplied = new Set<Column>();
    let first: { file: LandedFile; columns: Column[] } | undefined;
    let rows = 0;
    for (const file of files) {
      const warn = (warning: string): void => void warnings.add(`${file.name}: ${warning}`);
      const opening = { file, csv, headers, timeZone: grid.timeZone, warn };
      const sheet = await openSheet(opening);
      const evidence = thorough ? await gatherEvidence(sheet, request, period) : null;
      const copied = await copySheet(
        request,
        opening,
        sheet,
        new Spelling(opening, sheet.separator, evidence),
      );
      if (copied === 0) continue;
      rows += copied;
      for (const column of sheet.seen ?? sheet.columns) supplied.add(column);
      if (!sheet.seen)
        requireAlike((first ??= { file, columns: sheet.columns }), { file, columns: sheet.columns });
    }
    return { rows, columns: rows > 0 ? [...supplied] : null, warnings: [...warnings].slice(0, MAX_WARNINGS) };
  };
  try {
    return await pass(false);
  } catch (error) {
    if (!(error instanceof Unsettled)) throw error;
    await db.execute(`truncate ${stage}`);
    return pass(true);
  }
}

/** The rows of a file that lacks a column would get NULL there, rather than its default or an error. */
function requireAlike(...pair: { file: LandedFile; columns: Column[] }[]): void {
  for (const [one, other] of [pair, pair.toReversed()]) {
    const lacking = other!.columns.find((column) => !one!.columns.includes(column));
    if (lacking)
      throw mismatch(
        one!.file,
        `lacks the column ${names([lacking.name])}, which ${other!.file.name} has; give all files of a window the same columns`,
      );
  }
}

async function copySheet(
  { db, stage }: FillRequest,
  { file }: Opening,
  sheet: Sheet,
  spelling: Spelling,
): Promise<number> {
  const { columns, separator, unit } = sheet;
  const lines = new LineMap();
  const encode = encoder(file, sheet, spelling);
  let unsettled: Unsettled | undefined;

  async function* chunks(): AsyncGenerator<string> {
    // COPY counts a line break within quotes only once it has seen how lines end.
    yield '\n';
    lines.add(0, 1);
    try {
      for await (const pieces of sheet.read((column) => spelling.cleanPattern(column))) {
        let chunk = '';
        for (const piece of pieces) {
          const text = 'text' in piece ? piece.text : encode(piece);
          if ('text' in piece) lines.add(piece.line, piece.lines);
          else lines.add(piece.line, 1, countLines(text) - 1);
          chunk += text;
        }
        if (!chunk.isWellFormed()) throw badFile(file, 'holds half of a UTF-16 character; send it again');
        if (chunk) yield chunk;
      }
    } catch (error) {
      // Ending the COPY in good order keeps the transaction usable for the second pass.
      if (error instanceof Unsettled) unsettled = error;
      else throw error instanceof BackfillError ? error : unreadable(file.name, error);
    }
  }

  const options = `format csv, header, delimiter ${literal(separator)}`;
  const rows = await db
    .copyIn(`copy ${stage} (${columnList(columns)}) from stdin (${options})`, chunks())
    .catch((error: unknown) => {
      throw asBadRow(error, columns, (copyLine) => {
        const line = copyLine && lines.sourceOf(copyLine);
        return line ? `${file.name}, ${unit} ${line}` : file.name;
      });
    });
  if (unsettled) throw unsettled;
  return rows;
}

/** Turns a row into a line of COPY's CSV format. */
function encoder(file: LandedFile, sheet: Sheet, spelling: Spelling): (row: Row) => string {
  const { columns, separator, unit } = sheet;
  const converters = columns.map((column) => spelling.converter(column));
  return ({ line, cells }) => {
    let text = '';
    for (let index = 0; index < converters.length; index++) {
      const cell = cells[index] ?? null;
      if (index > 0) text += separator;
      if (cell === null) continue;
      try {
        const value = converters[index]!(cell);
        if (value !== null) text += `"${value.includes('"') ? value.replaceAll('"', '""') : value}"`;
      } catch (error) {
        if (!(error instanceof UnfitValue)) throw error;
        const value = cell instanceof Numeral ? cell.text : cell;
        throw badRow(file, `${unit} ${line}`, error.message, { column: columns[index], value });
      }
    }
    return `${text}\n`;
  };
}

/** More than can be on their way to the server when it refuses one. */
const MARKS_KEPT = 200_000;

/** Tells from the line that COPY complains of which line of the file that was. */
class LineMap {
  private sent = 0;
  /** From each of these COPY lines on, the file's line is ahead by the offset of the same index. */
  private readonly starts: number[] = [];
  private readonly offsets: number[] = [];

  /** Notes `rows` consecutive rows from `line` on. COPY names a row by its last line, after any `breaks` in it. */
  add(line: number, rows: number, breaks = 0): void {
    const start = this.sent + breaks + 1;
    this.sent += breaks + rows;
    if (this.offsets.at(-1) === line - start) return;
    this.starts.push(start);
    this.offsets.push(line - start);
    if (this.starts.length < 2 * MARKS_KEPT) return;
    this.starts.splice(0, MARKS_KEPT);
    this.offsets.splice(0, MARKS_KEPT);
  }

  sourceOf(copyLine: number): number | undefined {
    const offset = this.offsets[this.starts.findLastIndex((start) => start <= copyLine)];
    return offset === undefined ? undefined : copyLine + offset;
  }
}

import { BackfillError } from '../../errors';
import type { FileSourceSettings } from '../../pipeline/source-schema';
import { columnList } from '../../postgres/rows';
import { literal } from '../../postgres/sql';
import type { Column } from '../../postgres/table';
import { names } from '../../text';
import { asBadRow } from '../bad-row';
import type { Filled, FillRequest } from '../source';
import { UnfitValue } from '../values';
import { openSheet } from './formats';
import { countLines } from './formats/text';
import { Headers, mismatch } from './headers';
import { unreadable, type LandedFile } from './landed-file';
import { LineMap } from './line-map';
import type { Selection } from './selection';
import { badRow, Numeral, Unsettled, type Opening, type Row, type Sheet } from './sheet';
import { gatherEvidence } from './spelling/evidence';
import { Spelling } from './spelling/spelling';

const MAX_WARNINGS = 10;

/**
 * Copies files into the stage. Most are in UTF-8, with ISO dates and decimal points, and are read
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
      const opening = { file, csv, headers, timeZone: grid.timeZone, thorough, warn };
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
function encoder(
  file: LandedFile,
  { columns, separator, unit }: Sheet,
  spelling: Spelling,
): (row: Row) => string {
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

import type { Column } from '../../../postgres/table';
import { names } from '../../../text';
import { checked, toWallClock, UnfitValue } from '../../values';
import { Numeral, Unsettled, type Opening } from '../sheet';
import { countedDate, readDate, type DateOrder } from './dates';
import { kindOf, verdict, type Evidence } from './evidence';
import { readNumber, wholeNumber, type DecimalMark } from './numbers';

const INTEGER = '-?\\d+';
const DECIMAL = '-?\\d+(?:\\.\\d+)?(?:[eE][+-]?\\d+)?';
const LIKE_THOUSANDS = '-?[1-9]\\d{0,2}\\.\\d{3}(?!\\d)';
const DATE = '\\d{4}-\\d\\d-\\d\\d';
const TIME = '[T ]\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,6})?)?';
const BOOLEAN = '[tfTF01]|true|false|True|False|TRUE|FALSE';
const NULL_WORD = /^(null|\\N)$/i;
const OR_NULLS = 'correct it, or list it in source.csv.nulls if it stands for no value';

/** Turns the values of one file into text that PostgreSQL reads in only one way. It never guesses. */
export class Spelling {
  /** Without `evidence`, a value that would need some throws `Unsettled`. */
  constructor(
    private readonly opening: Opening,
    private readonly separator: string,
    private readonly evidence: Evidence | null,
  ) {}

  cleanPattern(column: Column): string | null {
    const { timeZone } = this.opening;
    switch (kindOf(column)) {
      case 'integer':
        return INTEGER;
      case 'decimal': {
        const mark = this.markOf(column);
        if (mark) return mark === '.' ? DECIMAL : INTEGER;
        return this.doubtsPoints() ? `(?!${LIKE_THOUSANDS})${DECIMAL}` : DECIMAL;
      }
      case 'date': {
        const utc = timeZone === 'UTC' ? '(?:Z|\\+00(?::00)?)?' : '';
        const zone = column.typeName === 'timestamptz' ? '(?:Z|[+-]\\d\\d(?::?\\d\\d)?)?' : utc;
        return `${DATE}(?:${TIME}${zone})?`;
      }
      case 'boolean':
        return BOOLEAN;
      default:
        return null;
    }
  }

  converter(column: Column): (cell: string | Numeral) => string | null {
    const kind = kindOf(column);
    if (kind === 'text') return (cell) => (cell instanceof Numeral ? cell.text : checked(cell));
    if (kind === 'other')
      return (cell) => (cell instanceof Numeral ? cell.text : cell.trim() ? checked(cell) : null);
    const { nulls } = this.opening.csv;
    const clean = new RegExp(`^(?:${this.cleanPattern(column)})$`);
    const mark = this.markOf(column);
    const order = this.opening.csv.dateOrder ?? verdict(this.evidence?.orders, column);
    return (cell) => {
      const text = cell instanceof Numeral ? cell.text : cell.trim();
      if (text === '' || nulls?.includes(text)) return null;
      if (clean.test(text)) return text;
      if (!nulls && NULL_WORD.test(text)) {
        this.opening.warn(
          `${text} was read as NULL, but not in text columns; list it in source.csv.nulls for those too`,
        );
        return null;
      }
      if (kind === 'boolean') return checked(text);
      if (kind === 'date') return this.onClock(this.date(text, order), column);
      const number = cell instanceof Numeral ? text : this.number(text, mark, kind === 'integer');
      return kind === 'integer' ? wholeNumber(number) : number;
    };
  }

  private markOf(column: Column): DecimalMark | undefined {
    return this.opening.csv.decimal ?? verdict(this.evidence?.marks, column);
  }

  /** Semicolons part the fields where commas are decimal, so there `1.234` may be above a thousand. */
  private doubtsPoints(): boolean {
    return this.separator === ';' || new Set(this.evidence?.marks.values()).size > 1;
  }

  private number(text: string, mark: DecimalMark | undefined, integer: boolean): string {
    const readings = readNumber(text);
    const { '.': point, ',': comma } = readings;
    if (!point && !comma) throw new UnfitValue(`the value is not a plain number; ${OR_NULLS}`);
    if (mark && readings[mark]) return readings[mark];
    if (mark) {
      const witness = this.opening.csv.decimal ? 'source.csv.decimal says' : "the file's other numbers show";
      throw new UnfitValue(
        `${witness} that the decimal mark is ${names([mark])}, but this number has another; correct it`,
      );
    }
    const plain = !this.doubtsPoints();
    // In an integer column, `1.000` is as likely a thousand as it is one.
    if (point && (point === comma || (!text.includes(',') && ((plain && !integer) || !comma)))) return point;
    if (!this.evidence) throw new Unsettled();
    if (point && integer && plain && text.includes(',')) return point;
    throw new UnfitValue(
      "nothing in the file shows whether the mark in this number is decimal or parts thousands; set source.csv.decimal to '.' or ','",
    );
  }

  private date(text: string, order: DateOrder | undefined): string {
    const { dateOrder, dateNumbers } = this.opening.csv;
    if (/^-?infinity$|^\d{4}-\d\d-\d\d[\d :.+-]* BC$|^\d{5,6}-\d\d-\d\d[\d :.]*$/i.test(text)) return text;
    const counted = dateNumbers && countedDate(text, dateNumbers);
    if (counted) return counted;
    const readings = readDate(text);
    const { DMY, MDY, YMD, shortYear } = readings;
    if (!DMY && !MDY && !YMD) {
      throw new UnfitValue(
        /^-?\d+([.,]\d+)?$/.test(text)
          ? "the value is a number, not a date; set source.csv.dateNumbers to what it counts: 'seconds', 'milliseconds' or 'spreadsheet'"
          : `the value is not a date of the calendar in a known spelling, such as 2025-01-31 or 2025-01-31T05:00+01:00; ${OR_NULLS}`,
      );
    }
    if (shortYear && !dateOrder)
      throw new UnfitValue(
        "the year has two digits; set source.csv.dateOrder to 'DMY', 'MDY' or 'YMD' to read it as 1970 to 2069",
      );
    if (order && readings[order]) return readings[order];
    if (order) {
      const witness = dateOrder ? 'source.csv.dateOrder says' : "the file's other dates show";
      throw new UnfitValue(`${witness} that the order is ${order}, but this date has another; correct it`);
    }
    if (DMY && DMY === MDY) return DMY;
    if (!this.evidence) throw new Unsettled();
    throw new UnfitValue(
      "the date is ambiguous: neither the file nor the window shows whether day or month comes first; set source.csv.dateOrder to 'DMY' or 'MDY'",
    );
  }

  private onClock(date: string, { typeName }: Column): string {
    if (typeName === 'timestamptz') return date;
    const wall = toWallClock(date, this.opening.timeZone);
    if (!/:.*[+/-]/.test(wall)) return wall;
    throw new UnfitValue(
      `a column of type ${typeName} would lose this time's zone; give an offset such as +01:00, or use timestamptz`,
    );
  }
}

import { isUtf8 } from 'node:buffer';
import { types } from 'node:util';
import type { FileMetaData, ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet' with {
  'resolution-mode': 'import',
};
import type { Column } from '../../../postgres/table';
import { UnfitValue, valueText } from '../../values';
import { Numeral, type Cell } from '../sheet';
import { microsToText } from '../spelling/dates';

type Convert = (value: unknown) => unknown;

const LOSSY = /^(DECIMAL|DATE|TIME|JSON)/;
const MICROS_PER_DAY = 86_400_000_000n;

/** hyparquet turns decimals into floats and times into Dates. Without their types it gives what is stored. */
export function withoutLossyTypes(metadata: FileMetaData): FileMetaData {
  const schema = metadata.schema.map((element) =>
    LOSSY.test(typeOf(element))
      ? { ...element, converted_type: undefined, logical_type: undefined }
      : element,
  );
  return { ...metadata, schema };
}

/** Bytes that are not UTF-8 stay bytes, and are refused with their row rather than patched up. */
export const PARSERS: Partial<ParquetParsers> = {
  timestampFromNanoseconds: (nanos) => nanos,
  stringFromBytes: (bytes) => (bytes && isUtf8(bytes) ? decode(bytes) : bytes),
};

/** Turns what is stored for a field into a cell for its column, digit for digit. */
export function cellReader(field: SchemaTree, column: Column, timeZone: string): (stored: unknown) => Cell {
  const convert = converter(field, column);
  const numeric = typeOf(field.element) === 'DECIMAL';
  const asJson = { ...column, typeName: 'jsonb', category: 'U' };
  return (stored) => {
    const value = convert(stored);
    if (value === null || value === undefined) return null;
    if (typeof value === 'string') return numeric ? new Numeral(value) : value;
    if (typeof value === 'bigint') return new Numeral(String(value));
    if (typeof value === 'number') return new Numeral(Object.is(value, -0) ? '-0' : String(value));
    const nested = typeof value === 'object' && !types.isUint8Array(value);
    return valueText(value, nested && column.category === 'S' ? asJson : column, timeZone);
  };
}

function typeOf({ logical_type, converted_type }: SchemaElement): string {
  return logical_type?.type ?? converted_type ?? '';
}

/** Follows the shapes in which hyparquet assembles lists, maps and structs. */
function converter(node: SchemaTree, column: Column): Convert {
  const { element, children } = node;
  const convert = children.length === 0 ? leafConverter(element, column) : groupConverter(node, column);
  const each: Convert = (value) => (value === null || value === undefined ? null : convert(value));
  return element.repetition_type === 'REPEATED'
    ? (value) => (Array.isArray(value) ? value.map(each) : each(value))
    : each;
}

function groupConverter({ element, children }: SchemaTree, column: Column): Convert {
  if (typeOf(element) === 'VARIANT') {
    return () => {
      throw new UnfitValue('a VARIANT cannot be read exactly; write the column as JSON');
    };
  }
  const repeated = children[0]!;
  const members = new Map(children.map((child) => [child.element.name, converter(child, column)]));
  const item =
    repeated.children.length === 1
      ? converter(repeated.children[0]!, column)
      : members.get(repeated.element.name)!;
  const entry =
    element.converted_type === 'MAP' && repeated.children[1] ? converter(repeated.children[1], column) : null;
  return (value) =>
    Array.isArray(value)
      ? value.map((member) => item(member))
      : Object.fromEntries(
          Object.entries(value as object).map(([name, member]) => [
            name,
            (entry ?? members.get(name)!)(member),
          ]),
        );
}

function leafConverter(element: SchemaElement, { typeName }: Column): Convert {
  const { type, logical_type: logical, converted_type: converted = '' } = element;
  const name = typeOf(element);
  if (name === 'DECIMAL') {
    const scale = logical?.type === 'DECIMAL' ? logical.scale : (element.scale ?? 0);
    return (value) => decimalText(value as number | bigint | Uint8Array, scale);
  }
  if (name === 'DATE') return (days) => timeText(BigInt(days as number) * MICROS_PER_DAY).slice(0, 10);
  if (name.startsWith('TIME') || type === 'INT96') {
    const timed = logical?.type === 'TIME' || logical?.type === 'TIMESTAMP' ? logical : undefined;
    const unit = timed?.unit ?? (type === 'INT96' ? 'NANOS' : converted.slice(-6));
    const zone = (timed?.isAdjustedToUTC ?? true) ? 'Z' : '';
    const start = type === 'INT96' || name.startsWith('TIMESTAMP') ? 0 : 11;
    return (value) => timeText(microsOf(BigInt(value as bigint), unit)).slice(start) + zone;
  }
  if (type === 'FLOAT' && !typeName.includes('float')) return (value) => shortestFloat(value as number);
  if (typeName.endsWith('bytea')) return (value) => (typeof value === 'string' ? Buffer.from(value) : value);
  return (value) => {
    if (!types.isUint8Array(value)) return value;
    if (isUtf8(value)) return decode(value);
    throw new UnfitValue('the bytes are not UTF-8 text; use a bytea column');
  };
}

function decode(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

function decimalText(stored: number | bigint | Uint8Array, scale: number): string {
  const units =
    typeof stored === 'object'
      ? BigInt.asIntN(stored.length * 8, BigInt(`0x0${Buffer.from(stored).toString('hex')}`))
      : BigInt(stored);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits}`;
}

/** Nanoseconds are cut off towards the past, so that no row moves into the next window. */
function microsOf(amount: bigint, unit: string): bigint {
  if (unit === 'NANOS') return amount / 1000n - (amount % 1000n < 0n ? 1n : 0n);
  return unit === 'MILLIS' ? amount * 1000n : amount;
}

function timeText(micros: bigint): string {
  const text = microsToText(micros);
  if (text === null) throw new UnfitValue('the date is outside the years 1 to 9999; correct it');
  return text;
}

/** The 0.1 that was meant by a 32-bit float, rather than 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

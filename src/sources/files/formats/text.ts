import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { encode, getDecoder } from 'iconv-lite';
import { chardet } from 'jschardet';
import { FREE_EXPANSION, MAX_EXPANSION, MAX_RECORD, MIB, unreadable, type LandedFile } from '../landed-file';
import { badFile, badRow, type Opening } from '../sheet';

const HEAD_LENGTH = MIB / 4;
const SAMPLE_CHUNKS = 3;
const WESTERN = 'Windows-1252';
const READ = ['utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'utf-32', WESTERN];
/** Text that is clearly in one of these is refused until the encoding is set, rather than garbled. */
const TOLD_APART = ['Windows-1251', 'GB18030'];

/** A text file, unpacked and decoded. */
export interface TextFile {
  /** Its start, or all of it if `whole`. */
  head: string;
  whole: boolean;
  chunks(): AsyncIterable<string>;
}

/** The start of the file, or of what it unpacks to. */
export async function firstBytes(file: LandedFile): Promise<{ head: Buffer; gzipped: boolean }> {
  const first = async (gzipped: boolean): Promise<Buffer> => {
    for await (const chunk of bytesOf(file, gzipped)) return chunk;
    return Buffer.alloc(0);
  };
  const head = await first(false);
  const gzipped = head.toString('hex', 0, 2) === '1f8b' || (file.size < 2 && /\.gz$/i.test(file.name));
  if (gzipped && file.size < 2) throw cutShort(file);
  return { head: gzipped ? await first(true) : head, gzipped };
}

export async function openText({ file, csv, warn }: Opening, gzipped: boolean): Promise<TextFile> {
  const found = await nameEncoding(bytesOf(file, gzipped), csv.separator);
  // A byte-order mark outranks the setting, which is for the files that have none.
  const encoding = found.marked ? found.name : (csv.encoding ?? found.name);
  if (!csv.encoding && encoding === WESTERN)
    warn('not UTF-8, so it was read as Windows-1252; set source.csv.encoding to confirm or correct that');
  async function* chunks(): AsyncGenerator<string> {
    const decoder = getDecoder(encoding);
    let [line, before]: [number, Buffer] = [1, Buffer.alloc(0)];
    const checked = (text: string, bytes: Buffer): string => {
      // The decoder writes U+FFFD for what it cannot read. One that the file really holds encodes back to its bytes.
      const fault = text.indexOf('\uFFFD');
      const isSound =
        fault < 0 || Buffer.concat([before, bytes]).includes(encode(text, encoding, { addBOM: false }));
      line += countLines(isSound ? text : text.slice(0, fault));
      before = bytes;
      if (isSound) return text;
      const remedy =
        "correct it, or set source.csv.encoding to the file's, such as 'windows-1251' or 'shift_jis'";
      throw badRow(file, `line ${line}`, `the text is not valid ${encoding.toUpperCase()}; ${remedy}`);
    };
    for await (const bytes of bytesOf(file, gzipped)) yield checked(decoder.write(bytes), bytes);
    yield checked(decoder.end() ?? '', Buffer.alloc(0));
  }
  let head = '';
  for await (const chunk of chunks()) if ((head += chunk).length >= HEAD_LENGTH) break;
  return { head, whole: head.length < HEAD_LENGTH, chunks };
}

/** The library sees the parts of the whole file that are more than ASCII, as many as it takes. */
async function nameEncoding(
  chunks: AsyncIterable<Buffer>,
  separator = ',',
): Promise<{ name: string; marked: boolean }> {
  const sample: Buffer[] = [];
  for await (const bytes of chunks)
    if ((!isAscii(bytes) || bytes.includes(0)) && sample.push(bytes) === SAMPLE_CHUNKS) break;
  // A control character between the fields would pass for binary data, and a header such as BMI for a bitmap's mark.
  const isMisleading = (byte: number, at: number): boolean =>
    byte < 9 ? byte === separator.charCodeAt(0) : at < 4 && byte < 128;
  const text = Buffer.concat(sample).map((byte, at) => (isMisleading(byte, at) ? 32 : byte));
  const ranked = chardet.detectAll(text, {
    includeEncodings: [...READ, ...TOLD_APART],
    ignoreThreshold: true,
  });
  const { encoding, confidence } = ranked[0]!;
  // Short Western text often scores a little higher as something else.
  const name = TOLD_APART.includes(encoding ?? '')
    ? ranked.find((guess) => guess.encoding === WESTERN && guess.confidence * 3 > confidence)?.encoding
    : encoding;
  return { name: name?.replace('-SIG', '') ?? 'utf-8', marked: confidence === 1 && /^UTF/.test(name ?? '') };
}

async function* bytesOf(file: LandedFile, gzipped: boolean): AsyncGenerator<Buffer> {
  if (file.size === 0) return;
  // A file that keeps growing must not be followed for ever.
  const raw = createReadStream(file.path, { end: file.size - 1 });
  const gunzip = gzipped ? pipeline(raw, createGunzip({ chunkSize: MIB / 16 }), () => undefined) : null;
  let size = 0;
  try {
    for await (const chunk of (gunzip ?? raw) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > Math.max(FREE_EXPANSION, raw.bytesRead * MAX_EXPANSION))
        throw badFile(
          file,
          `unpacks to over ${MAX_EXPANSION} times its size; if that is right, unpack it first`,
        );
      yield chunk;
    }
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code?.startsWith('Z_')
      ? cutShort(file)
      : unreadable(file.name, error);
  }
}

function cutShort(file: LandedFile): Error {
  return badFile(file, 'is cut short or damaged: its gzip data does not unpack to the end; send it again');
}

/** Takes whole records off the front of a text. */
export interface Splitter<Piece> {
  /** The line at which the text that is not yet taken begins. */
  line: number;
  /** Returns how much it took. `last` says that no more text follows. */
  split(text: string, last: boolean, into: Piece[]): number;
}

/** Feeds a file to a splitter, from the character `from` on. */
export async function* splitText<Piece>(
  file: LandedFile,
  text: TextFile,
  splitter: Splitter<Piece>,
  from = 0,
): AsyncGenerator<Piece[]> {
  let pending = '';
  let skip = from;
  let tryAt = 0;
  const take = (last: boolean): Piece[] => {
    const pieces: Piece[] = [];
    pending = pending.slice(splitter.split(pending, last, pieces));
    // Scanning a long record again for each chunk would take quadratic time.
    tryAt = Math.min(pending.length * 2, MAX_RECORD + 1);
    if (pending.length <= MAX_RECORD) return pieces;
    const problem = `the row is longer than ${MAX_RECORD / MIB} MiB; look for a quote or a bracket that is never closed`;
    throw badRow(file, `line ${splitter.line}`, problem);
  };
  for await (const chunk of text.whole ? [text.head] : text.chunks()) {
    pending += chunk.slice(skip);
    skip = Math.max(0, skip - chunk.length);
    if (pending.length >= tryAt) yield take(false);
  }
  yield take(true);
}

export function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

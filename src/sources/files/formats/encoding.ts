import { isUtf8 } from 'node:buffer';
import { getDecoder } from 'iconv-lite';

/** Null ends the input. Where that is not `sound`, `text` is what came before the fault. */
export type Decode = (bytes: Buffer | null) => { text: string; sound: boolean };

const MARKS: [hex: string, encoding: string][] = [
  ['efbbbf', 'utf-8'],
  ['fffe0000', 'utf-32le'],
  ['0000feff', 'utf-32be'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
];

/** A byte-order mark outranks the setting, which is for the files that have none. */
export function encodingShown(head: Buffer, configured: string | undefined): string | undefined {
  const start = head.toString('hex', 0, 8);
  const marked = MARKS.find(([hex]) => start.startsWith(hex))?.[1] ?? configured;
  if (marked) return marked;
  if (/^((?!00)..00){4}/.test(start)) return 'utf-16le';
  return /^(00(?!00)..){4}/.test(start) ? 'utf-16be' : undefined;
}

/** Bytes that Western text lacks, words wholly outside ASCII, and stretches of UTF-8. */
const NOT_WESTERN =
  /[\x81\x83\x88\x8d\x8f\x90\x98\x9d]|[\x80-\xff]{4}|[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]/;

/** Windows-1252 only for a file that is not UTF-8 and looks Western. Any other is refused where UTF-8 fails. */
export async function unmarkedEncoding(chunks: AsyncIterable<Buffer>): Promise<string> {
  const decode = utf8Decoder();
  let sound = true;
  for await (const bytes of chunks) {
    if (NOT_WESTERN.test(bytes.toString('latin1'))) return 'utf-8';
    sound &&= decode(bytes).sound;
  }
  return sound && decode(null).sound ? 'utf-8' : 'windows-1252';
}

export function decoderFor(encoding: string): Decode {
  if (/^utf-?8$/i.test(encoding)) return utf8Decoder();
  if (/^utf-16[lb]e$/i.test(encoding)) return utf16Decoder(encoding);
  // Node's own decoder reads Windows-1252 as Latin-1 in some releases, which loses the euro sign.
  const decoder = getDecoder(encoding);
  return (bytes) => upToFault(bytes ? decoder.write(bytes) : (decoder.end() ?? ''));
}

function upToFault(text: string): ReturnType<Decode> {
  const fault = text.indexOf('\uFFFD');
  return fault < 0 ? { text, sound: true } : { text: text.slice(0, fault), sound: false };
}

/** Several times faster than a strict TextDecoder. */
function utf8Decoder(): Decode {
  let held: Buffer = Buffer.alloc(0);
  return (bytes) => {
    const all = bytes && held.length > 0 ? Buffer.concat([held, bytes]) : (bytes ?? held);
    // The last character may go on in the next chunk.
    let end = all.length;
    while (bytes && end > 0 && all.length - end < 4 && all[end - 1]! >= 0x80) if (all[--end]! >= 0xc0) break;
    const whole = all.subarray(0, end);
    held = all.subarray(end);
    return isUtf8(whole) ? { text: whole.toString(), sound: true } : upToFault(whole.toString());
  };
}

/** Unlike iconv-lite, this notices half a character. */
function utf16Decoder(encoding: string): Decode {
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => {
    try {
      return { text: decoder.decode(bytes ?? undefined, { stream: bytes !== null }), sound: true };
    } catch {
      return { text: upToFault(new TextDecoder(encoding).decode(bytes ?? undefined)).text, sound: false };
    }
  };
}

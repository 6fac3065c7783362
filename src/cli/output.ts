/** Row values and keys are the user's text, and must not act as terminal commands. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])\p{Cc}/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** Where a command's words go. With `--json`, standard output is kept for the document. */
export class Output {
  constructor(readonly json: boolean) {}

  /** Progress and remarks. */
  readonly note = (line: string): void => {
    process.stderr.write(`${printable(line)}\n`);
  };

  /** The command's answer: `document` for programs, `lines` for people. */
  result(document: unknown, lines: readonly string[]): void {
    if (this.json) process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
    if (lines.length > 0)
      (this.json ? process.stderr : process.stdout).write(`${printable(lines.join('\n'))}\n`);
  }
}

/** One word of a command that we suggest, quoted so that a shell takes it as it is. */
export function shellWord(word: string): string {
  return /^[\w.,:/+=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** `850 ms`, `12 s`, `3 min 20 s`, `2 h 5 min`. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${ms < 10_000 ? (ms / 1000).toFixed(1) : seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^/gm, ' '.repeat(spaces));
}

/** More than can be on their way to the server when it refuses one. */
const MARKS_KEPT = 200_000;

/** Tells from the line that COPY complains of which line of the file that was. */
export class LineMap {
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

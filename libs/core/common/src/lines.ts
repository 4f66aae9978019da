const LF = 0x0a;
const CR = 0x0d;

/** JSON allows these inside a string, but Node 24's readline and Python's splitlines break at them. */
export const UNICODE_BREAKS = ['\u0085', '\u2028', '\u2029'];
const LINE_BREAKS = ['\n', '\r', ...UNICODE_BREAKS];

export function hasLineBreak(text: string): boolean {
  return LINE_BREAKS.some((character) => text.includes(character));
}

/** Cuts bytes into lines at LF alone. Nothing is decoded, so a chunk may end inside a character. */
export class LineFramer {
  private pieces: Buffer[] = [];
  private heldBytes = 0;

  constructor(private readonly maxLineBytes: number) {}

  /**
   * The lines that this chunk completes, blank ones included, without their LF or CRLF.
   * An unfinished line that passes the limit is given out in parts, so memory stays bounded.
   */
  push(chunk: Buffer): Buffer[] {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      lines.push(this.finish(chunk.subarray(start, end)));
      start = end + 1;
    }
    if (start < chunk.length) {
      this.pieces.push(chunk.subarray(start));
      this.heldBytes += chunk.length - start;
      if (this.heldBytes > this.maxLineBytes) lines.push(this.flush());
    }
    return lines;
  }

  /** Gives out the unfinished line, which is empty when there is none. */
  flush(): Buffer {
    return this.finish(Buffer.alloc(0));
  }

  private finish(end: Buffer): Buffer {
    const line = this.heldBytes === 0 ? end : Buffer.concat([...this.pieces.splice(0), end]);
    this.heldBytes = 0;
    return line[line.length - 1] === CR ? line.subarray(0, -1) : line;
  }
}

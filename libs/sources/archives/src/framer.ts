import { isUtf8 } from 'node:buffer';
import { describeError, grouped, megabytes } from '@amba/common';
import { parseJson } from '@amba/tweets';

/** A page of 500 tweets with every expansion is about 3 MB, with 130,000 values. */
export const MAX_RECORD_BYTES = 32 * 1024 * 1024;
/** An empty object is 3 bytes of JSON and 100 of memory, so size alone is no bound. */
const MAX_RECORD_VALUES = 1_500_000;
/** A longer line, such as a whole array, is scanned in parts. */
const PART_BYTES = 512 * 1024;

/** An Elasticsearch response up to its hits. There may be 10,000, so they are taken one by one. */
const BEFORE_HITS = /^\{\s*"(took|_scroll_id|pit_id)"[^[]*"hits"\s*:\s*\{[^[]*"hits"\s*:\s*\[/;
const BOM = Buffer.from('\ufeff');
const [TAB, LF, CR, SPACE, QUOTE, COMMA] = [0x09, 0x0a, 0x0d, 0x20, 0x22, 0x2c];
const [SEMICOLON, BACKSLASH] = [0x3b, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** A record, with its bytes if it was JSON. A table's line number is that of its row. */
export type Frame = { lineNumber: number } & (
  { value: unknown; bytes?: Buffer; exact?: Buffer } | { problem: string }
);

export interface Framer {
  push(chunk: Buffer): Frame[];
  end(): Frame[];
}

interface OpenRecord {
  readonly lineNumber: number;
  readonly indent: number;
  /** Its first line held nothing after the opening brace. */
  readonly pretty: boolean;
  /** Absent for the end of a response whose hits have been taken. */
  pieces?: Buffer[];
  /** Where it begins in the block that is being scanned. */
  start: number;
  sizeBytes: number;
  values: number;
  depth: number;
  inString: boolean;
  escaped: boolean;
}

/**
 * Finds the records in JSON lines, arrays and pretty-printed objects, in any mix, and holds only
 * one at a time. Unlike a streaming JSON parser, it goes on after a broken record.
 */
export class JsonFramer implements Framer {
  private readonly frames: Frame[] = [];
  private readonly unfinishedLine: Buffer[] = [];
  private unfinishedBytes = 0;
  private lineNumber = 0;
  private indent = 0;
  private atLineStart = true;
  private skipLine = false;
  private openArrays = 0;
  private open: OpenRecord | undefined;
  private response: OpenRecord | undefined;
  private lastWasMended = false;

  push(chunk: Buffer): Frame[] {
    const [firstEnd, lastEnd] = [chunk.indexOf(LF) + 1, chunk.lastIndexOf(LF) + 1];
    if (firstEnd > 0) {
      const resumed = this.unfinishedBytes > 0 ? firstEnd : 0;
      this.scanUnfinished(chunk.subarray(0, resumed));
      this.scan(chunk.subarray(resumed, lastEnd));
    }
    this.unfinishedLine.push(chunk.subarray(lastEnd));
    this.unfinishedBytes += chunk.length - lastEnd;
    if (this.unfinishedBytes > PART_BYTES) this.scanUnfinished(Buffer.alloc(0));
    return this.frames.splice(0);
  }

  end(): Frame[] {
    if (this.unfinishedBytes > 0 || !this.atLineStart) this.scanUnfinished(Buffer.from([LF]));
    if (this.open) this.abandon(this.open);
    else if (this.openArrays > 0) this.reject('the JSON array is cut off');
    return this.frames.splice(0);
  }

  private scanUnfinished(more: Buffer): void {
    this.unfinishedBytes = 0;
    this.scan(Buffer.concat([...this.unfinishedLine.splice(0), more]));
  }

  /** A block is whole lines, or a part of one long line. */
  private scan(block: Buffer): void {
    for (let at = 0; at < block.length;) {
      if (this.atLineStart) at = this.startLine(block, at);
      else if (block[at] === LF) this.endLine(block, at++);
      else if (this.open) at = this.extend(this.open, block, at);
      else if (this.skipLine || this.passSeparator(block[at])) at++;
      else at = this.begin(block, at);
    }
    if (this.open) hold(this.open, block, block.length);
  }

  private startLine(block: Buffer, start: number): number {
    this.lineNumber++;
    this.atLineStart = this.skipLine = false;
    // On any line, since files that each begin with a BOM get concatenated.
    if (block[start] === BOM[0] && BOM.equals(block.subarray(start, start + 3))) start += 3;
    const at = nextVisible(block, start);
    if (block[at] === LF) return at;

    const indent = at - start;
    if (this.open && interrupts(this.open, block, at, indent, this.indent)) this.abandon(this.open);
    this.indent = indent;
    if (this.open || block[at] !== OPEN_OBJECT) return at;

    // Nearly every line is one whole record, and trying that is much cheaper than scanning.
    const lineEnd = block.indexOf(LF, at);
    const end = block[lineEnd - 1] === CR ? lineEnd - 1 : lineEnd;
    if (block[end - 1] !== CLOSE_OBJECT) return at;
    const frame = this.parse(block.subarray(start, end), this.lineNumber);
    if ('problem' in frame) return at;
    this.frames.push(frame);
    return lineEnd;
  }

  private endLine(block: Buffer, at: number): void {
    this.atLineStart = true;
    if (!this.open) return;
    // No JSON string spans lines, so a stray quote spoils only its own record.
    this.open.inString = this.open.escaped = false;
    if (this.open.depth === 0) this.close(this.open, block, at);
  }

  private passSeparator(byte: number | undefined): boolean {
    if (byte === OPEN_ARRAY) this.openArrays++;
    else if (byte !== CLOSE_ARRAY || this.openArrays === 0)
      return isBlank(byte) || byte === COMMA || byte === SEMICOLON;
    else if (--this.openArrays === 0) [this.open, this.response] = [this.response, undefined];
    return true;
  }

  private begin(block: Buffer, start: number): number {
    if (block[start] !== OPEN_OBJECT && (this.openArrays === 0 || block[start] === CLOSE_OBJECT)) {
      this.skipLine = true;
      this.reject('not a JSON object');
      return start;
    }
    const { lineNumber, indent } = this;
    const pretty = block[nextVisible(block, start + 1)] === LF;
    const record = {
      lineNumber,
      indent,
      pretty,
      start,
      sizeBytes: 0,
      values: 0,
      depth: 0,
      inString: false,
      escaped: false,
    };
    const head =
      this.openArrays === 0 && BEFORE_HITS.exec(block.toString('latin1', start, start + 2048));
    if (!head) {
      this.open = { pieces: [], ...record };
      return start;
    }
    this.response = { ...record, depth: 2 };
    this.openArrays = 1;
    this.lineNumber += head[0].split('\n').length - 1;
    return start + head[0].length;
  }

  /** Follows the open record to its end or that of the line, and returns how far it got. */
  private extend(record: OpenRecord, block: Buffer, from: number): number {
    let { depth, values, inString, escaped } = record;
    let [at, ended] = [from, false];
    for (; at < block.length && !ended; at++) {
      const byte = block[at];
      if (byte === LF) break;
      else if (escaped) escaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) escaped = byte === BACKSLASH;
      // An array element that is no object, such as null, ends at the next separator.
      else if (depth === 0 && (byte === COMMA || byte === CLOSE_ARRAY))
        return this.close(record, block, at);
      else if (byte === COMMA) values++;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        depth++;
        values++;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) ended = --depth <= 0;
    }
    record.depth = depth;
    record.values = values;
    record.inString = inString;
    record.escaped = escaped;
    return ended ? this.close(record, block, at) : at;
  }

  private close(record: OpenRecord, block: Buffer, end: number): number {
    this.open = undefined;
    hold(record, block, end);
    const { pieces, sizeBytes, values, lineNumber } = record;
    if (!pieces) return end;
    if (sizeBytes > MAX_RECORD_BYTES) {
      this.reject(`the record is over the limit of ${megabytes(MAX_RECORD_BYTES)}`, lineNumber);
    } else if (values > MAX_RECORD_VALUES) {
      this.reject(
        `the record is over the limit of ${grouped(MAX_RECORD_VALUES)} values`,
        lineNumber,
      );
    } else {
      this.frames.push(
        this.parse(pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces), lineNumber),
      );
    }
    return end;
  }

  private parse(bytes: Buffer, lineNumber: number): Frame {
    if (!isUtf8(bytes)) return { lineNumber, problem: 'not UTF-8: save the file in that encoding' };
    try {
      const { value, exact, mended } = parseJson(bytes, this.lastWasMended);
      this.lastWasMended = mended;
      return { lineNumber, bytes, value, exact };
    } catch (error) {
      return { lineNumber, problem: describeError(error) };
    }
  }

  private abandon({ lineNumber }: OpenRecord): void {
    this.open = undefined;
    this.reject('the record is cut off', lineNumber);
  }

  private reject(problem: string, lineNumber = this.lineNumber): void {
    this.frames.push({ lineNumber, problem });
  }
}

function isBlank(byte: number | undefined): boolean {
  return byte === SPACE || byte === TAB || byte === CR;
}

function nextVisible(block: Buffer, at: number): number {
  while (isBlank(block[at])) at++;
  return at;
}

/** Whether the layout shows that the line at `at` starts afresh, so that the open record was cut off. */
function interrupts(
  open: OpenRecord,
  block: Buffer,
  at: number,
  indent: number,
  lastIndent: number,
): boolean {
  const first = block[at];
  if (indent > open.indent || first === CLOSE_OBJECT || first === CLOSE_ARRAY) return false;
  if (!open.pretty) return true;
  return first === OPEN_OBJECT && (block[at + 1] === QUOTE || lastIndent > indent);
}

function hold(record: OpenRecord, block: Buffer, end: number): void {
  record.sizeBytes += end - record.start;
  if (record.sizeBytes <= MAX_RECORD_BYTES) record.pieces?.push(block.subarray(record.start, end));
  record.start = 0;
}

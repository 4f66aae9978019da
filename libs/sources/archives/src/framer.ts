import { isUtf8 } from 'node:buffer';
import { describeError, LineFramer } from '@amba/common';
import { parseJson, type Parsed } from '@amba/tweets';

/** A page of 500 tweets with every expansion is about 3 MB. */
export const MAX_RECORD_BYTES = 32 * 1024 * 1024;
/** A longer line, such as a whole array, is scanned in parts. No chunk may be this long. */
const PART_BYTES = 512 * 1024;

const BOM = Buffer.from('\ufeff');
const NEWLINE = Buffer.from('\n');
const [TAB, CR, SPACE, QUOTE, COMMA, BACKSLASH] = [0x09, 0x0d, 0x20, 0x22, 0x2c, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

export type Frame = { lineNumber: number } & ((Parsed & { bytes: Buffer }) | { problem: string });

interface OpenRecord {
  readonly lineNumber: number;
  readonly indent: number;
  /** Its first line held nothing but the opening brace. */
  readonly pretty: boolean;
  pieces: Buffer[];
  sizeBytes: number;
  depth: number;
  inString: boolean;
  escaped: boolean;
}

/**
 * Finds the records in JSON lines, arrays and pretty-printed objects, in any mix, and holds only
 * one at a time. Unlike a streaming JSON parser, it goes on after a broken record.
 */
export class RecordFramer {
  /** Whether there was anything but white space. */
  sawContent = false;

  private readonly lines = new LineFramer(PART_BYTES);
  private readonly frames: Frame[] = [];
  private lineNumber = 0;
  private indent = 0;
  private midLine = false;
  private skipLine = false;
  private openArrays = 0;
  private open: OpenRecord | undefined;

  push(chunk: Buffer): Frame[] {
    const endsLines = chunk.includes(NEWLINE);
    for (const part of this.lines.push(chunk)) this.take(part, endsLines);
    return this.frames.splice(0);
  }

  end(): Frame[] {
    const rest = this.lines.flush();
    if (rest.length > 0 || this.midLine) this.take(rest, true);
    if (this.open) this.abandon(this.open);
    else if (this.openArrays > 0) this.reject('the JSON array is cut off');
    return this.frames.splice(0);
  }

  private take(part: Buffer, endsLine: boolean): void {
    if (this.midLine) this.scan(part, 0);
    else this.startLine(part);
    this.midLine = !endsLine;
    if (endsLine && this.open) this.breakLine(this.open);
  }

  private startLine(raw: Buffer): void {
    this.lineNumber++;
    this.skipLine = false;
    // On any line, since files that each begin with a BOM get concatenated.
    const line = raw[0] === BOM[0] && BOM.equals(raw.subarray(0, 3)) ? raw.subarray(3) : raw;
    const indent = line.findIndex(isVisible);
    if (indent === -1) return;

    if (this.open && interrupts(this.open, line, indent, this.indent)) this.abandon(this.open);
    this.indent = indent;
    this.sawContent = true;
    if (!this.open && line[indent] === OPEN_OBJECT && line.at(-1) === CLOSE_OBJECT) {
      // Nearly every line is one whole record, and trying that is much cheaper than scanning.
      const frame = parse(line, this.lineNumber);
      if ('value' in frame) return void this.frames.push(frame);
    }
    this.scan(line, indent);
  }

  private scan(part: Buffer, from: number): void {
    for (let at = from; at < part.length && !this.skipLine;) {
      if (this.open) at = this.extend(this.open, part, at);
      else if (this.passSeparator(part[at] as number)) at++;
      else this.begin(part, at);
    }
  }

  private passSeparator(byte: number): boolean {
    if (byte === OPEN_ARRAY) this.openArrays++;
    else if (byte === CLOSE_ARRAY && this.openArrays > 0) this.openArrays--;
    else return !isVisible(byte) || byte === COMMA;
    return true;
  }

  private begin(part: Buffer, at: number): void {
    if (part[at] !== OPEN_OBJECT && (this.openArrays === 0 || part[at] === CLOSE_OBJECT)) {
      this.skipLine = true;
      return this.reject('not a JSON object');
    }
    const { lineNumber, indent } = this;
    const pretty = part.findLastIndex(isVisible) === at;
    const progress = { pieces: [], sizeBytes: 0, depth: 0, inString: false, escaped: false };
    this.open = { lineNumber, indent, pretty, ...progress };
  }

  /** Adds to the open record, closes it if it ends in this part, and returns how far it got. */
  private extend(record: OpenRecord, part: Buffer, from: number): number {
    const end = findEnd(record, part, from);
    hold(record, part.subarray(from, end));
    if (end !== undefined) this.close(record);
    return end ?? part.length;
  }

  private breakLine(record: OpenRecord): void {
    if (record.depth === 0) return this.close(record);
    hold(record, NEWLINE);
    // No JSON string spans lines, so a stray quote spoils only its own record.
    record.inString = record.escaped = false;
  }

  private close({ pieces, sizeBytes, lineNumber }: OpenRecord): void {
    this.open = undefined;
    if (sizeBytes <= MAX_RECORD_BYTES) this.frames.push(parse(Buffer.concat(pieces), lineNumber));
    else this.reject(`the record is over the limit of ${MAX_RECORD_BYTES >> 20} MB`, lineNumber);
  }

  private abandon({ lineNumber }: OpenRecord): void {
    this.open = undefined;
    this.reject('the record is cut off', lineNumber);
  }

  private reject(problem: string, lineNumber = this.lineNumber): void {
    this.frames.push({ lineNumber, problem });
  }
}

function isVisible(byte: number): boolean {
  return byte !== SPACE && byte !== TAB && byte !== CR;
}

/** Whether the layout shows that this line starts afresh, so that the open record was cut off. */
function interrupts(open: OpenRecord, line: Buffer, indent: number, lastIndent: number): boolean {
  const first = line[indent];
  if (indent > open.indent || first === CLOSE_OBJECT || first === CLOSE_ARRAY) return false;
  if (!open.pretty) return true;
  return first === OPEN_OBJECT && (line[indent + 1] === QUOTE || lastIndent > indent);
}

/** Follows brackets and strings to the offset just past the record, if that is in this part. */
function findEnd(record: OpenRecord, part: Buffer, from: number): number | undefined {
  let { depth, inString, escaped } = record;
  for (let at = from; at < part.length; at++) {
    const byte = part[at];
    if (escaped) escaped = false;
    else if (byte === QUOTE) inString = !inString;
    else if (inString) escaped = byte === BACKSLASH;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
    // An array element that is no object, such as null, ends at the next separator.
    else if (depth === 0 && (byte === COMMA || byte === CLOSE_ARRAY)) return at;
    else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --depth <= 0) return at + 1;
  }
  record.depth = depth;
  record.inString = inString;
  record.escaped = escaped;
  return undefined;
}

function hold(record: OpenRecord, piece: Buffer): void {
  record.sizeBytes += piece.length;
  if (record.sizeBytes <= MAX_RECORD_BYTES) record.pieces.push(piece);
  else record.pieces = [];
}

function parse(bytes: Buffer, lineNumber: number): Frame {
  if (!isUtf8(bytes)) return { lineNumber, problem: 'not UTF-8: save the file in that encoding' };
  try {
    const { value, exact } = parseJson(bytes);
    return { lineNumber, bytes, value, exact };
  } catch (error) {
    return { lineNumber, problem: describeError(error) };
  }
}

import type { Argument } from './connection.ts';

/** Only `live` lines count for the monitor; `live` and `search` lines are paid for. */
export type Source = 'live' | 'search' | 'import' | 'replay';

/** Lines that arrived together, exactly as they arrived. */
export interface Arrival {
  lines: Buffer[];
  source: Source;
  receivedAt: number;
}

export interface Entry extends Arrival {
  id: string;
  /** Set when the lines are meant for one output alone. */
  output?: string;
  /** Why the entry cannot be read. Its one line then holds whatever it did contain. */
  fault?: string;
}

export type RawEntry = [id: Buffer, fields: Buffer[] | null];

// One entry for many lines is far cheaper than one each; these keep a parser's batch small.
const ENTRY_BYTES = 64 * 1024;
const ENTRY_LINES = 100;
const LF = Buffer.from('\n');

/** The field lists of the stream entries that hold an arrival. */
export function encodeEntries({ lines, source, receivedAt }: Arrival): Argument[][] {
  const labels = ['source', source, 'at', receivedAt];
  const groups: Buffer[][] = [];
  let group: Buffer[] = [];
  let bytes = Infinity;
  for (const line of lines) {
    if (bytes + line.length > ENTRY_BYTES || group.length === 2 * ENTRY_LINES) {
      groups.push((group = []));
      bytes = 0;
    }
    group.push(line, LF);
    bytes += line.length + 1;
  }
  return groups.map((parts) => ['lines', Buffer.concat(parts.slice(0, -1)), ...labels]);
}

/** An entry that someone deleted before its delivery has no fields, and gives no lines. */
export function decodeEntry([rawId, fields]: RawEntry): Entry {
  const id = rawId.toString();
  const entry: Entry = { id, lines: [], source: 'live', receivedAt: entryTime(id) };
  if (!fields) return entry;
  for (let at = 0; at < fields.length; at += 2) {
    const name = fields[at]!.toString();
    const value = fields[at + 1]!;
    if (name === 'lines') entry.lines = splitLines(value);
    else if (name === 'source') entry.source = value.toString() as Source;
    else if (name === 'at') entry.receivedAt = Number(value.toString()) || entry.receivedAt;
    else if (name === 'output') entry.output = value.toString();
  }
  if (entry.lines.length > 0) return entry;
  const contents = Buffer.concat(fields.flatMap((field) => [Buffer.from(' '), field])).subarray(1);
  return { ...entry, lines: [contents], fault: 'the Redis entry has no "lines" field' };
}

export function entryTime(id: string): number {
  return Number.parseInt(id, 10);
}

function splitLines(joined: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end = joined.indexOf(0x0a); end !== -1; end = joined.indexOf(0x0a, start)) {
    lines.push(joined.subarray(start, end));
    start = end + 1;
  }
  lines.push(joined.subarray(start));
  return lines;
}

import { stringify } from 'csv-stringify/sync';
import { describeError, type Pieces } from '@amba/common';
import { eventJson, lineOf, type ReceivedTweet } from '@amba/tweets';
import { oneLine, textEscaper } from './escaping.ts';
import { fieldReader } from './fields.ts';

export type BuiltInSettings =
  | { format: 'amba-event' | 'raw' }
  | { format: 'text' | 'csv' | 'jsonl'; fields: string[]; delimiter: string };
export interface ModuleSettings {
  format: 'module';
  module: string;
  /** For one tweet, in milliseconds. */
  timeLimit?: number;
  /** In bytes. */
  memoryLimit?: number;
}
export type FormatSettings = BuiltInSettings | ModuleSettings;

/** What became of a tweet. A record has no final newline. */
export type Mapped =
  { kind: 'record'; record: Pieces } | { kind: 'skip' } | { kind: 'failure'; reason: string };

export interface Format {
  /** The first line of each file. */
  readonly header?: string;
  /** One result for each tweet, in order, one call at a time. Only a user's module skips or fails. */
  map(tweets: readonly ReceivedTweet[]): Mapped[] | Promise<Mapped[]>;
  /** Lets a user's module finish its work, and ends it. A later `map` loads it anew. */
  close?(): Promise<void>;
}

/** Hears what a user's module does besides giving results. */
export interface FormatWatcher {
  /** Called often while the module is busy and within its time limit. */
  onWait?(): void;
  /** A tweet has ended the module's process. */
  onEnding?(reason: string): void;
  /** A timer or promise has failed, after the result for the tweet that started it was given. */
  onLateFailure?(failure: { tweetId: string; reason: string; line: Buffer }): void;
}

export function createFormat(settings: BuiltInSettings): Format {
  switch (settings.format) {
    case 'amba-event':
      return formatOf(asEvent);
    case 'raw':
      return formatOf(lineOf);
    case 'text':
      return asText(settings.fields, settings.delimiter);
    case 'csv':
      return asCsv(settings.fields, settings.delimiter);
    case 'jsonl':
      return asJsonLines(settings.fields);
  }
}

/** The format that writes what `toRecord` returns, skips on nothing, and fails on a throw. */
export function formatOf(
  toRecord: (received: ReceivedTweet) => Pieces | undefined,
  header?: string,
): Format {
  function mapOne(received: ReceivedTweet): Mapped {
    try {
      const record = toRecord(received);
      return record === undefined ? { kind: 'skip' } : { kind: 'record', record };
    } catch (error) {
      return { kind: 'failure', reason: describeError(error) };
    }
  }
  return { header, map: (tweets) => tweets.map(mapOne) };
}

function asEvent({ tweet, receivedAt }: ReceivedTweet): Pieces {
  const json = eventJson(tweet, receivedAt);
  return typeof json === 'string' ? oneLine(json) : json;
}

function asText(fields: string[], delimiter: string): Format {
  const cellsOf = cellReader(fields);
  const escape = textEscaper(delimiter);
  return formatOf((received) =>
    cellsOf(received)
      .map((cell) => escape(String(cell)))
      .join(delimiter),
  );
}

function asCsv(fields: string[], delimiter: string): Format {
  const cellsOf = cellReader(fields);
  const options = {
    delimiter,
    eof: false,
    escape_formulas: true,
    // Quoted also where a spreadsheet expects another delimiter or line ending than ours.
    quoted_match: /[,;\t\r\n\u0085\u2028\u2029]/,
    // Readers skip a blank line, which a lone empty cell would make.
    quoted_empty: fields.length === 1 || undefined,
    // Some spreadsheets trim a cell before they look for a formula.
    cast: { string: (text: string) => (/^\s+[-=+@]/.test(text) ? `'${text}` : text) },
  };
  return formatOf(
    (received) => stringify([cellsOf(received)], options),
    stringify([fields], options),
  );
}

function asJsonLines(fields: string[]): Format {
  const readers = fields.map((field) => [field, fieldReader(field)] as const);
  return formatOf(({ tweet, receivedAt }) => {
    const record: Record<string, unknown> = {};
    for (const [field, read] of readers) record[field] = read(tweet, receivedAt) ?? null;
    return oneLine(JSON.stringify(record));
  });
}

function cellReader(fields: string[]): (received: ReceivedTweet) => (string | number)[] {
  const readers = fields.map((field) => [field, fieldReader(field)] as const);
  return ({ tweet, receivedAt }) =>
    readers.map(([field, read]) => toCell(field, read(tweet, receivedAt)));
}

/** Links and tags are words, so spaces can part them. Any other list needs JSON to stay exact. */
function toCell(field: string, value: unknown): string | number {
  if (value === undefined || value === null) return '';
  if (typeof value === 'string' || typeof value === 'number') return value;
  if (field === 'links' || field === 'tags') return (value as string[]).join(' ');
  return JSON.stringify(value);
}

import { stringify } from 'csv-stringify/sync';
import { describeError, type Pieces } from '@amba/common';
import { eventJson, lineOf, type ReceivedTweet } from '@amba/tweets';
import { readFields, toText } from './columns.ts';
import { oneLine, textEscaper } from './escaping.ts';

export interface FieldSettings {
  format: 'text' | 'csv' | 'jsonl';
  fields: string[];
  delimiter: string;
  /** These two are for CSV. */
  bom?: boolean;
  formulaGuard?: boolean;
}
export type BuiltInSettings = { format: 'amba-event' | 'raw' | 'ids' } | FieldSettings;
export interface TableSettings {
  format: 'xlsx' | 'parquet';
  fields: string[];
}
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
    case 'ids':
      return formatOf(({ tweet }) => tweet.id);
    case 'text':
      return asText(settings.fields, settings.delimiter);
    case 'csv':
      return asCsv(settings);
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
  const { cellsOf } = cellReader(fields);
  const escape = textEscaper(delimiter);
  return formatOf((received) =>
    cellsOf(received)
      .map((cell) => escape(String(cell)))
      .join(delimiter),
  );
}

function asCsv({ fields, delimiter, bom, formulaGuard = true }: FieldSettings): Format {
  const { names, cellsOf } = cellReader(fields);
  // Some spreadsheets trim a cell before they look for a formula.
  const guard = (text: string): string => (/^\s+[-=+@]/.test(text) ? `'${text}` : text);
  const options = {
    delimiter,
    eof: false,
    // Quoted also where a spreadsheet expects another delimiter or line ending than ours.
    quoted_match: /[,;\t\r\n\u0085\u2028\u2029]/,
    // Readers skip a blank line, which a lone empty cell would make.
    quoted_empty: names.length === 1 || undefined,
    ...(formulaGuard && { escape_formulas: true, cast: { string: guard } }),
  };
  return formatOf(
    (received) => stringify([cellsOf(received)], options),
    (bom ? '\ufeff' : '') + stringify([names], options),
  );
}

function asJsonLines(fields: string[]): Format {
  const read = readFields(fields);
  return formatOf((received) => {
    const record: Record<string, unknown> = {};
    read.valuesOf(received).forEach((value, at) => (record[read.names[at]!] = value ?? null));
    return oneLine(JSON.stringify(record));
  });
}

function cellReader(fields: string[]): {
  names: string[];
  cellsOf: (received: ReceivedTweet) => (string | number)[];
} {
  const read = readFields(fields);
  const { names } = read;
  return {
    names,
    cellsOf: (received) => read.valuesOf(received).map((value, at) => toText(names[at]!, value)),
  };
}

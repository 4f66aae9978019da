import { stringify } from 'csv-stringify/sync';
import type { Pieces } from '@amba/common';
import type { TransformerConfig } from '@amba/config';
import { eventJson, type ReadTweet } from '@amba/tweets';
import { oneLine, textEscaper } from './escaping.ts';
import { fieldReader } from './fields.ts';
import { loadUserModule } from './user-module.ts';

export interface TransformInput extends ReadTweet {
  /** The stream's own line. It may be costly to get, so only the raw format reads it. */
  readonly line: Buffer;
  readonly receivedAt: number;
}

export interface RecordTransformer {
  /** The first line of each file. */
  readonly header?: string;
  /** A record without its final newline, or nothing to skip the tweet. Only a user's module throws. */
  readonly transform: (input: TransformInput) => Pieces | undefined;
}

export async function createTransformer(config: TransformerConfig): Promise<RecordTransformer> {
  switch (config.format) {
    case 'amba-event':
      return { transform: asEvent };
    case 'raw':
      return { transform: ({ line }) => line };
    case 'text':
      return asText(config.fields, config.delimiter);
    case 'csv':
      return asCsv(config.fields, config.delimiter);
    case 'jsonl':
      return asJsonLines(config.fields);
    case 'module': {
      const toRecord = await loadUserModule(config.module);
      return { transform: ({ tweet }) => toRecord(tweet) };
    }
  }
}

function asEvent(input: TransformInput): Pieces {
  const json = eventJson(input, input.receivedAt);
  return typeof json === 'string' ? oneLine(json) : json;
}

function asText(fields: string[], delimiter: string): RecordTransformer {
  const cellsOf = cellReader(fields);
  const escape = textEscaper(delimiter);
  return {
    transform: (input) =>
      cellsOf(input)
        .map((cell) => escape(String(cell)))
        .join(delimiter),
  };
}

function asCsv(fields: string[], delimiter: string): RecordTransformer {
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
  return {
    header: stringify([fields], options),
    transform: (input) => stringify([cellsOf(input)], options),
  };
}

function asJsonLines(fields: string[]): RecordTransformer {
  const readers = fields.map((field) => [field, fieldReader(field)] as const);
  return {
    transform({ tweet, receivedAt }) {
      const record: Record<string, unknown> = {};
      for (const [field, read] of readers) record[field] = read(tweet, receivedAt) ?? null;
      return oneLine(JSON.stringify(record));
    },
  };
}

function cellReader(fields: string[]): (input: TransformInput) => (string | number)[] {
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

import { parseTime, type ReceivedTweet } from '@amba/tweets';
import { fieldReader, valueAt, WORD_LISTS } from './fields.ts';
import { TWARC_COLUMNS, twarcRow } from './twarc.ts';

/** What a table has when no fields are named. */
export const DEFAULT_FIELDS = `id created_at author_username author_name kind full_text lang url
  retweeted_username quoted_username in_reply_to_username hashtags mentions links media place
  public_metrics.retweet_count public_metrics.reply_count public_metrics.like_count
  public_metrics.quote_count author.public_metrics.followers_count author_id conversation_id
  tags`.split(/\s+/);

export interface Column {
  name: string;
  type: 'text' | 'integer' | 'boolean' | 'time';
}

/** A value of its column's type, or nothing. */
export type Cell = string | number | boolean | Date | undefined;

export interface Fields {
  names: string[];
  /** One value for each name, as the tweet has it. */
  valuesOf(received: ReceivedTweet): unknown[];
}

/** A column's type goes by its name, since it must be known before the first row. */
const TYPES: [RegExp, Column['type']][] = [
  [
    /^(data\.|author\.)?public_metrics\.\w+$|^[\w.]+\.(edits_remaining|poll\.duration_minutes)$/,
    'integer',
  ],
  [/^(received_at|(data\.|author\.)?created_at|edit_controls\.editable_until)$/, 'time'],
  [
    /^(possibly_sensitive|author\.(verified|protected)|edit_controls\.is_edit_eligible|(author\.)?withheld\.copyright)$/,
    'boolean',
  ],
];

/** The name `twarc` stands for all of twarc-csv's columns. */
export function readFields(fields: string[]): Fields {
  const twarcPaths = TWARC_COLUMNS.map((name) => name.split('.'));
  const readers = fields.map((field) => (field === 'twarc' ? undefined : fieldReader(field)));
  return {
    names: fields.flatMap((field) => (field === 'twarc' ? TWARC_COLUMNS : field)),
    valuesOf({ tweet, receivedAt }) {
      const values: unknown[] = [];
      for (const read of readers) {
        if (read) values.push(read(tweet, receivedAt));
        else {
          const row = twarcRow(tweet);
          values.push(...twarcPaths.map((path) => withoutLineBreaks(valueAt(row, path))));
        }
      }
      return values;
    },
  };
}

/** As twarc-csv writes text. */
function withoutLineBreaks(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\r', '').replaceAll('\n', '\\n') : value;
}

export function toText(name: string, value: unknown): string | number {
  if (value === undefined || value === null) return '';
  if (typeof value === 'string' || typeof value === 'number') return value;
  return WORD_LISTS.has(name) ? (value as string[]).join(' ') : JSON.stringify(value);
}

/** Typed columns, and how a tweet becomes a row of them. A field that is named twice is one column. */
export function createTable(fields: string[]): {
  columns: Column[];
  rowOf: (received: ReceivedTweet) => Cell[];
} {
  const read = readFields(fields);
  const columns = [...new Set(read.names)].map((name): Column => {
    return {
      name,
      type: TYPES.find(([pattern]) => pattern.test(name))?.[1] ?? 'text',
    };
  });
  const positions = columns.map(({ name }) => read.names.indexOf(name));
  return {
    columns,
    rowOf(received) {
      const values = read.valuesOf(received);
      return columns.map((column, at) => toCell(column, values[positions[at]!]));
    },
  };
}

function toCell({ name, type }: Column, value: unknown): Cell {
  if (value === undefined || value === null) return undefined;
  switch (type) {
    case 'text':
      return String(toText(name, value));
    case 'integer':
      return value !== '' && Number.isSafeInteger(Number(value)) ? Number(value) : undefined;
    case 'boolean':
      return typeof value === 'boolean' ? value : undefined;
    case 'time': {
      const at = typeof value === 'string' ? parseTime(value) : undefined;
      return at === undefined ? undefined : new Date(at);
    }
  }
}

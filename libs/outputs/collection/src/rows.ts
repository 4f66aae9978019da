import { tagsOf } from '@amba/formats';
import { plainTag } from '@amba/rules';
import {
  authorOf,
  createdAt,
  fullText,
  hashtagsOf,
  kindOf,
  linksOf,
  readLine,
  type Tweet,
} from '@amba/tweets';
import type { Origin } from '@amba/ports';
import type { Collection, Value } from './collection.ts';
import { compress, expand } from './compression.ts';
import { storedTime } from './schema.ts';
import { searchRow } from './search.ts';

/** How and when a line came. */
export interface Receipt {
  readonly origin: Origin;
  readonly receivedAt: number;
  /** When it entered the Redis stream. Outputs take lines in that order. */
  readonly queuedAt: number;
}

export interface StoredTweet extends Receipt {
  readonly position: number;
  readonly tweet: Tweet;
  readonly line: Buffer;
}

/** All that is slow about storing a tweet, so that it can be done outside the write lock. */
export interface Rows {
  readonly tweet: Tweet;
  readonly createdAt: number;
  readonly columns: (string | null)[];
  readonly line: [queuedAt: number, size: number, line: Buffer];
  readonly search: string[];
}

/** The columns of a query that `storedTweet` reads. */
export const STORED_COLUMNS = 'tweets.position, origin, received_at, queued_at, size, line';

export interface StoredRow {
  position: number;
  origin: Origin;
  received_at: string;
  queued_at: number;
  size: number;
  line: Uint8Array;
}

export function rowsOf(tweet: Tweet, line: Buffer, receipt: Receipt): Rows {
  const [at, tags] = [createdAt(tweet), tagsOf(tweet)];
  // As they will be read back, which is what removing them from the search index starts from.
  const [text, lang] = [fullText(tweet), tweet.lang].map(asStored) as [string, string];
  return {
    tweet,
    createdAt: at,
    columns: [
      tweet.id,
      'x',
      receipt.origin,
      storedTime(at),
      storedTime(receipt.receivedAt),
      tweet.author_id,
      authorOf(tweet)?.username ?? null,
      text,
      lang,
      kindOf(tweet),
      ...[tags, linksOf(tweet), hashtagsOf(tweet)].map((list) => JSON.stringify(list)),
    ],
    line: [receipt.queuedAt, line.length, compress(line)],
    search: searchRow(text, tags, lang),
  };
}

const asStored = (text: string): string => text.replace(/[\0\p{Cs}]/gu, '\ufffd');

/** The tweets whose text may be inside this one's line. */
function embeddedIds({ includes, referenced_tweets = [] }: Tweet): string[] {
  return [...(includes.tweets ?? []), ...referenced_tweets].flatMap(({ id }) => id ?? []);
}

/** Call inside a transaction. */
export function addTweet(collection: Collection, position: number, rows: Rows): void {
  const { tweet, columns, line, search } = rows;
  const insert = (into: string, values: Value[]): number =>
    collection.run(`INSERT ${into} VALUES (${values.map(() => '?').join()})`, ...values);
  insert('INTO tweets', [position, ...columns]);
  insert('INTO lines', [position, ...line]);
  insert('INTO search (rowid, text, tags, lang)', [position, ...search]);
  for (const { id, tag } of tweet.matching_rules) {
    insert('OR IGNORE INTO matches', [position, plainTag(tag ?? ''), id ?? '']);
  }
  for (const id of embeddedIds(tweet)) insert('OR IGNORE INTO embedded', [id, position]);
}

export type PlainColumns = Record<'text' | 'tags' | 'lang', string>;

export function searchRowOf({ text, tags, lang }: PlainColumns): string[] {
  return searchRow(text, JSON.parse(tags) as string[], lang);
}

/** Call inside a transaction. Its bytes stay on the disk until `compactSearch` and `emptyLog`. */
export function removeTweet(collection: Collection, { position, tweet }: StoredTweet): void {
  const columns = collection.get<PlainColumns>(
    'DELETE FROM tweets WHERE position = ? RETURNING text, tags, lang',
    position,
  )!;
  collection.run(
    `INSERT INTO search (search, rowid, text, tags, lang) VALUES ('delete', ?, ?, ?, ?)`,
    position,
    ...searchRowOf(columns),
  );
  collection.run('DELETE FROM lines WHERE position = ?', position);
  collection.run('DELETE FROM matches WHERE position = ?', position);
  for (const id of embeddedIds(tweet)) {
    collection.run('DELETE FROM embedded WHERE id = ? AND position = ?', id, position);
  }
}

/** Call inside a transaction. Every column and index follows the new line. */
export function replaceLine(collection: Collection, stored: StoredTweet, line: Buffer): void {
  removeTweet(collection, stored);
  addTweet(collection, stored.position, rowsOf(tweetIn(line, stored.position), line, stored));
}

export function findTweet(collection: Collection, id: string): StoredTweet | undefined {
  const row = collection.get<StoredRow>(
    `SELECT ${STORED_COLUMNS} FROM tweets JOIN lines USING (position) WHERE id = ?`,
    id,
  );
  return row && storedTweet(row);
}

export function storedTweet(row: StoredRow): StoredTweet {
  const { position, origin, received_at, queued_at: queuedAt, size } = row;
  const line = expand(row.line, size);
  const tweet = tweetIn(line, position);
  return {
    position,
    origin,
    receivedAt: Date.parse(received_at),
    queuedAt,
    tweet,
    line,
  };
}

export function tweetIn(line: Buffer, position: number): Tweet {
  const reading = readLine(line);
  if (reading.kind === 'tweet') return reading.tweet;
  throw new Error(`the line at position ${position} of the collection is no tweet`);
}

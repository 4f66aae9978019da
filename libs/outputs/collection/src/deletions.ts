import {
  isReversible,
  namesDeletion,
  removes,
  RETWEET,
  scrub,
  SCRUB_GEO,
  type Applied,
  type Deletion,
  type Reason,
  type ReasonOf,
} from '@amba/deletions';
import { parseJson, readLine, toMessage, type StreamMessage, type Tweet } from '@amba/tweets';
import type { Collection } from './collection.ts';
import {
  removeTweet,
  replaceLine,
  STORED_COLUMNS,
  storedTweet,
  type Receipt,
  type StoredRow,
  type StoredTweet,
} from './rows.ts';
import { storedTime } from './schema.ts';

/** Few enough that the parsers never wait long for the write lock. */
const TWEETS_AT_ONCE = 200;

export function reasonsIn(collection: Collection): ReasonOf {
  return (id) =>
    collection.get<{ reason: Reason }>('SELECT reason FROM deletions WHERE id = ?', id)?.reason;
}

/** Notes the deletions and carries out the first of them, going on after `position` in the very first. */
export function applyDeletions(
  collection: Collection,
  deletions: Deletion[],
  position = -1,
): Promise<Applied> {
  return collection.write(() => {
    const changes = { removed: 0, changed: 0 };
    let room = TWEETS_AT_ONCE;
    for (const [done, deletion] of deletions.entries()) {
      noteDeletion(collection, deletion);
      const holders = holdersOf(collection, deletion.id, done === 0 ? position : -1, room);
      for (const stored of holders) {
        const outcome = scrubStored(collection, stored);
        if (outcome !== 'kept') changes[outcome]++;
      }
      room -= holders.length;
      if (room === 0) return { ...changes, done, position: holders.at(-1)!.position };
    }
    return { ...changes, done: deletions.length };
  });
}

/** The tweet itself and those that embed it. A much retweeted one has very many. */
function holdersOf(collection: Collection, id: string, after: number, most: number): StoredTweet[] {
  const rows = collection.all<StoredRow>(
    `SELECT ${STORED_COLUMNS} FROM tweets CROSS JOIN lines USING (position) WHERE position IN (
       SELECT position FROM tweets WHERE id = ? AND position > ?
       UNION SELECT position FROM embedded WHERE id = ? AND position > ? ORDER BY 1 LIMIT ?)
     ORDER BY position`,
    ...[id, after, id, after, most],
  );
  return rows.map(storedTweet);
}

function scrubStored(collection: Collection, stored: StoredTweet): 'kept' | 'removed' | 'changed' {
  const line = scrubLine(stored.line, stored.tweet, reasonsIn(collection));
  if (line === stored.line) return 'kept';
  if (line) {
    replaceLine(collection, stored, line);
    return 'changed';
  }
  removeTweet(collection, stored);
  // So that a retweet can be found by its own id in files and on the topic.
  noteDeletion(collection, { id: stored.tweet.id, reason: RETWEET }, 'unless removed');
  return 'removed';
}

/** X's reason replaces ours, and a removal replaces the loss of a place. Nothing else is replaced. */
function noteDeletion(collection: Collection, deletion: Deletion, unless?: 'unless removed'): void {
  const { id, reason, deletedAt } = deletion;
  const known = reasonsIn(collection)(id);
  const replacesOurs = known === RETWEET && !unless && removes(reason);
  if (known === reason || (removes(known) && !replacesOurs)) return;
  collection.run(
    `REPLACE INTO deletions (id, source, reason, deleted_at, noticed_at) VALUES (?, 'x', ?, ?, ?)`,
    id,
    reason,
    deletedAt === undefined ? null : storedTime(deletedAt),
    storedTime(Date.now()),
  );
}

/** The same line if nothing in it is deleted, and none if nothing of it may stay. */
function scrubLine(line: Buffer, tweet: Tweet, reasonOf: ReasonOf): Buffer | undefined {
  // Tried on the tweet first, which spares nearly every line a second parsing.
  if (scrub(toMessage(tweet), reasonOf).kind === 'kept') return line;
  const scrubbed = scrub(parseJson(line).value as StreamMessage, reasonOf);
  if (scrubbed.kind === 'removed') return undefined;
  return scrubbed.kind === 'kept' ? line : Buffer.from(JSON.stringify(scrubbed.message));
}

/** What may be stored of a line that has just come. Call inside a transaction. */
export function admit(
  collection: Collection,
  line: Buffer,
  tweet: Tweet,
  { origin, receivedAt }: Receipt,
): Buffer | undefined {
  const reasonOf = reasonsIn(collection);
  if (scrubLine(line, tweet, reasonOf) === line) return line;
  if (origin === 'live' || origin === 'search') {
    // X sends only what is public, so an account that was hidden is back.
    for (const { id = '' } of [tweet, ...(tweet.includes.tweets ?? [])]) {
      if (!isReversible(reasonOf(id))) continue;
      const sql = 'DELETE FROM deletions WHERE id = ? AND noticed_at < ?';
      collection.run(sql, id, storedTime(receivedAt));
    }
  }
  const admitted = scrubLine(line, tweet, reasonOf);
  if (!admitted) noteDeletion(collection, { id: tweet.id, reason: RETWEET }, 'unless removed');
  return admitted;
}

/** The lines without what has been deleted. Changes nothing in the collection. */
export function withoutDeleted(collection: Collection, lines: readonly Buffer[]): Buffer[] {
  if (!collection.get('SELECT 1 FROM deletions LIMIT 1')) return [...lines];
  const reasonOf = reasonsIn(collection);
  return lines.flatMap((line) => {
    const reading = readLine(line);
    return reading.kind === 'tweet' ? (scrubLine(line, reading.tweet, reasonOf) ?? []) : line;
  });
}

/** Looks at some broken lines after this row, and gives the row to go on from. */
export function removeBrokenCopies(collection: Collection, after = 0): Promise<number | undefined> {
  return collection.write(() => {
    const rows = collection.all<{ row: number; kind: string; line: Uint8Array }>(
      `SELECT rowid AS row, kind, line FROM other_lines WHERE rowid > ? ORDER BY rowid LIMIT 1000`,
      after,
    );
    for (const { row, kind, line } of rows) {
      if (kind !== 'broken' || !namesDeletion(Buffer.from(line), reasonsIn(collection))) continue;
      collection.run('DELETE FROM other_lines WHERE rowid = ?', row);
    }
    return rows.at(-1)?.row;
  });
}

/** What a consumer of the topic reads. */
export interface DeletionRecord {
  id: string;
  source: string;
  action: 'remove' | 'remove_place';
  reason: Reason;
  deleted_at: string | null;
  noticed_at: string;
}

/** Some of the deletions that this destination has not had. */
export function unpublishedDeletions(collection: Collection, to: string): DeletionRecord[] {
  return collection.all<DeletionRecord>(
    `SELECT id, source, iif(reason = ?, 'remove_place', 'remove') AS action, reason, deleted_at, noticed_at
     FROM deletions WHERE published_to < ? OR published_to > ? LIMIT 1000`,
    ...[SCRUB_GEO, to, to],
  );
}

/** A deletion whose reason has changed meanwhile is published again. */
export function markPublished(
  collection: Collection,
  records: DeletionRecord[],
  to: string,
): Promise<void> {
  return collection.write(() => {
    const sql = 'UPDATE deletions SET published_to = ? WHERE id = ? AND reason = ?';
    for (const { id, reason } of records) collection.run(sql, to, id, reason);
  });
}

import type { Collection } from './collection.ts';
import { endPosition, positionAt } from './positions.ts';
import { STORED_COLUMNS, storedTweet, type StoredRow, type StoredTweet } from './rows.ts';
import { storedTime } from './schema.ts';
import { searchQuery, type Filter } from './search.ts';

export interface Selection extends Filter {
  /** Posted at or after this instant. */
  readonly since?: number;
  /** Posted before this instant. */
  readonly until?: number;
  /** In the Redis stream at or before this instant. */
  readonly queuedBy?: number;
  /** Rules whose tweets count as having one of `tags`. The search index does not know them. */
  readonly ruleIds?: readonly string[];
}

const PAGE_TWEETS = 100;

const BY_TAG_OR_RULE = `AND EXISTS (SELECT 1 FROM matches WHERE matches.position = tweets.position AND
  (+tag IN (SELECT value FROM json_each(?)) OR +rule_id IN (SELECT value FROM json_each(?))))`;

/**
 * The selected tweets after a position, oldest first, in pages that are never empty. Each page is a
 * read of its own, since a long one would keep the write-ahead log from being emptied.
 */
export function* selectTweets(
  collection: Collection,
  selection: Selection,
  afterPosition = -1,
): Generator<StoredTweet[]> {
  const { since = 0, until, queuedBy = Number.MAX_SAFE_INTEGER } = selection;
  const { tags, ruleIds = [] } = selection;
  const lists = tags && ruleIds.length > 0 ? [JSON.stringify(tags), JSON.stringify(ruleIds)] : [];
  const query = searchQuery(lists.length > 0 ? { ...selection, tags: [] } : selection);
  const [source, position, match] = query
    ? [
        'search CROSS JOIN tweets ON tweets.position = search.rowid',
        'search.rowid',
        'search MATCH ? AND',
      ]
    : ['tweets', 'tweets.position', ''];
  // The + keeps SQLite from the index of created_at, by which each page would need sorting.
  const sql = `SELECT ${STORED_COLUMNS} FROM ${source} CROSS JOIN lines USING (position)
    WHERE ${match} ${position} > ? AND ${position} < ?
      AND +created_at >= ? AND +created_at < ? AND queued_at <= ?
      ${lists.length > 0 ? BY_TAG_OR_RULE : ''}
    ORDER BY ${position} LIMIT ${PAGE_TWEETS}`;
  const end = until === undefined ? Number.MAX_SAFE_INTEGER : endPosition(collection, until);
  const bounds = [end, storedTime(since), until === undefined ? 'Z' : storedTime(until), queuedBy];

  for (let after = Math.max(afterPosition, positionAt(since) - 1); ;) {
    const rows = collection.all<StoredRow>(
      sql,
      ...(query ? [query] : []),
      after,
      ...bounds,
      ...lists,
    );
    if (rows.length > 0) yield rows.map(storedTweet);
    if (rows.length < PAGE_TWEETS) return;
    after = rows.at(-1)!.position;
  }
}

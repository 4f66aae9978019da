import type { Check } from '@amba/deletions';
import type { Facts, RuleTime, TweetGroup } from '@amba/report';
import type { Period } from '@amba/units';
import type { Collection } from './collection.ts';
import { IS_SYNTHETIC } from './deletion-checks.ts';
import { readStoredGaps } from './history.ts';
import { endPosition, positionAt } from './positions.ts';
import { storedTime } from './schema.ts';

/** Each page is a read of its own, which keeps memory flat and lets the write-ahead log be emptied. */
const PAGE_TWEETS = 20_000;

/** SQL for a stored time in Unix milliseconds. */
const instant = (column: string): string => `round(unixepoch(${column}, 'subsec') * 1000)`;

/** What a report is made from. The tweets are read as they are asked for. */
export function readFacts(collection: Collection, period: Period): Facts {
  const times = `${instant('start_at')} AS startAt, ${instant('end_at')} AS endAt`;
  return {
    // Before the gaps, so that a gap that is saved meanwhile cannot pass for covered time.
    coverage: collection.all(`SELECT ${times} FROM coverage`),
    gaps: readStoredGaps(collection),
    rules: collection.all<RuleTime>(
      `SELECT id, coalesce(tag, '') AS tag, value, ${times} FROM rules ORDER BY start_at, id`,
    ),
    deletions: collection.all(
      `SELECT reason, count(*) AS tweets, ${instant('max(noticed_at)')} AS lastNoticedAt
       FROM deletions GROUP BY reason ORDER BY tweets DESC, reason`,
    ),
    lastCheck: lastCheck(collection),
    expired:
      collection.get(
        `SELECT tweets, ${instant('last_received_at')} AS lastReceivedAt FROM expired WHERE tweets > 0`,
      ) ?? null,
    versions: collection.all(
      `SELECT version, ${instant('first_used_at')} AS firstUsedAt FROM versions ORDER BY first_used_at`,
    ),
    tweets: tweetGroups(collection, period),
  };
}

function lastCheck(collection: Collection): Facts['lastCheck'] {
  const row = collection.get<{ json: string }>(
    `SELECT json FROM deletion_checks WHERE finished_at IS NOT NULL AND json ->> 'asked' > 0
     ORDER BY rowid DESC LIMIT 1`,
  );
  if (!row) return null;
  const { startedAt, imported } = JSON.parse(row.json) as Check;
  return { startedAt, imported };
}

interface GroupRow extends Omit<TweetGroup, 'matches' | 'synthetic'> {
  synthetic: number;
  matches: string;
  lastPosition: number;
}

/** The same tweets that `selectTweets` gives for the period. */
function* tweetGroups(collection: Collection, { since = 0, until }: Period): Generator<TweetGroup> {
  const sql = `SELECT origin, kind, synthetic, matches, count(*) AS count, max(position) AS lastPosition,
      ${instant('min(created_at)')} AS firstAt, ${instant('max(created_at)')} AS lastAt
    FROM (
      SELECT position, origin, kind, created_at, ${IS_SYNTHETIC} AS synthetic, (
        SELECT json_group_array(json_array(rule_id, tag)) FROM matches WHERE position = tweets.position
      ) AS matches
      FROM tweets WHERE position > ? AND position < ? AND +created_at >= ? AND +created_at < ?
      ORDER BY position LIMIT ${PAGE_TWEETS}
    )
    GROUP BY substr(created_at, 1, 10), created_at = '${storedTime(0)}', origin, kind, synthetic, matches`;
  const end = until === undefined ? Number.MAX_SAFE_INTEGER : endPosition(collection, until);
  const bounds = [end, storedTime(since), until === undefined ? 'Z' : storedTime(until)];

  for (let after = positionAt(since) - 1; ;) {
    const rows = collection.all<GroupRow>(sql, after, ...bounds);
    if (rows.length === 0) return;
    for (const { matches, synthetic, lastPosition, ...group } of rows) {
      after = Math.max(after, lastPosition);
      yield {
        ...group,
        synthetic: synthetic === 1,
        matches: JSON.parse(matches) as TweetGroup['matches'],
      };
    }
  }
}

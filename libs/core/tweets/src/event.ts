import { isoSeconds } from '@amba/common';
import { includedTweet, includedUser } from './helpers.ts';
import type { AmbaEvent, Tweet } from './schema.ts';
import { createdAtIso } from './time.ts';
import { uuidOfUrl } from './uuid.ts';

export function toAmbaEvent(tweet: Tweet, receivedAt: number): AmbaEvent {
  const url = tweetUrl(tweet.id);
  const postedAt = createdAtIso(tweet);
  const originalId = tweet.referenced_tweets?.[0]?.id;
  return {
    id: uuidOfUrl(url),
    subj_id: tweet.id,
    obj_id: null,
    occurred_at: postedAt,
    timestamp: timestampOf(receivedAt),
    source_id: 'twitter',
    relation_type: 'discusses',
    state: 'unlinked',
    subj: {
      pid: url,
      url,
      title: `Tweet ${tweet.id}`,
      issued: postedAt,
      author: { url: userUrl(tweet, tweet.author_id) },
      'original-tweet-url': originalId ? tweetUrl(originalId) : null,
      'original-tweet-author': userUrl(tweet, includedTweet(tweet, originalId)?.author_id),
      'alternative-id': tweet.id,
      data: tweet,
    },
    obj: { pid: null },
  };
}

let latest = { at: NaN, text: '' };

/** Tweets come in runs that were received together, and formatting a date is slow. */
function timestampOf(at: number): string {
  if (at !== latest.at) latest = { at, text: isoSeconds(at) };
  return latest.text;
}

function tweetUrl(id: string): string {
  return `twitter://status?id=${id}`;
}

function userUrl(tweet: Tweet, userId: string | null | undefined): string | null {
  if (!userId) return null;
  const name = includedUser(tweet, userId)?.username;
  return name ? `twitter://user?screen_name=${name}` : `twitter://user?id=${userId}`;
}

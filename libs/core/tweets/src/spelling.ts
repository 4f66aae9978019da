import { isObject, objectsIn, type JsonObject } from './json.ts';

// X is renaming "tweet" to "post". Consumers know the old names, so those are what we give out.
// Each function returns how many keys it renamed.

export function respellTweet(tweet: JsonObject): number {
  return (
    rename(tweet, 'note_post', 'note_tweet') +
    rename(tweet, 'referenced_posts', 'referenced_tweets') +
    rename(tweet, 'edit_history_post_ids', 'edit_history_tweet_ids') +
    rename(tweet.public_metrics, 'repost_count', 'retweet_count')
  );
}

export function respellIncludes(includes: JsonObject): number {
  let renamed = rename(includes, 'posts', 'tweets');
  for (const tweet of objectsIn(includes.tweets)) renamed += respellTweet(tweet);
  for (const user of objectsIn(includes.users)) renamed += respellUser(user);
  return renamed;
}

function respellUser(user: JsonObject): number {
  return (
    rename(user, 'pinned_post_id', 'pinned_tweet_id') +
    rename(user, 'most_recent_post_id', 'most_recent_tweet_id') +
    rename(user.public_metrics, 'post_count', 'tweet_count')
  );
}

function rename(owner: unknown, from: string, to: string): number {
  if (!isObject(owner) || owner[from] === undefined) return 0;
  owner[to] ??= owner[from];
  delete owner[from];
  return 1;
}

import { isObject, objectsIn, type JsonObject } from './json.ts';

// X is renaming "tweet" to "post". Consumers know the old names, so those are what we give out.

export function respellTweet(tweet: JsonObject): void {
  rename(tweet, 'note_post', 'note_tweet');
  rename(tweet, 'referenced_posts', 'referenced_tweets');
  rename(tweet, 'edit_history_post_ids', 'edit_history_tweet_ids');
  rename(tweet.public_metrics, 'repost_count', 'retweet_count');
}

export function respellIncludes(includes: JsonObject): void {
  rename(includes, 'posts', 'tweets');
  objectsIn(includes.tweets).forEach(respellTweet);
  for (const user of objectsIn(includes.users)) {
    rename(user, 'pinned_post_id', 'pinned_tweet_id');
    rename(user, 'most_recent_post_id', 'most_recent_tweet_id');
    rename(user.public_metrics, 'post_count', 'tweet_count');
  }
}

function rename(owner: unknown, from: string, to: string): void {
  if (!isObject(owner) || owner[from] === undefined) return;
  owner[to] ??= owner[from];
  delete owner[from];
}

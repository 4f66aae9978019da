import { changeEach, changeField, isObject } from './json.ts';

// X is renaming "tweet" to "post". Consumers know the old names, so those are what we give out.

export function respellTweet<T>(tweet: T): T {
  tweet = renamed(tweet, 'note_post', 'note_tweet');
  tweet = renamed(tweet, 'referenced_posts', 'referenced_tweets');
  tweet = renamed(tweet, 'edit_history_post_ids', 'edit_history_tweet_ids');
  return withMetricRenamed(tweet, 'repost_count', 'retweet_count');
}

export function respellIncludes<T>(includes: T): T {
  includes = renamed(includes, 'posts', 'tweets');
  includes = changeField(includes, 'tweets', (tweets) => changeEach(tweets, respellTweet));
  return changeField(includes, 'users', (users) => changeEach(users, respellUser));
}

function respellUser<T>(user: T): T {
  user = renamed(user, 'pinned_post_id', 'pinned_tweet_id');
  user = renamed(user, 'most_recent_post_id', 'most_recent_tweet_id');
  return withMetricRenamed(user, 'post_count', 'tweet_count');
}

function withMetricRenamed<T>(owner: T, from: string, to: string): T {
  return changeField(owner, 'public_metrics', (metrics) => renamed(metrics, from, to));
}

function renamed<T>(owner: T, from: string, to: string): T {
  if (!isObject(owner) || owner[from] === undefined) return owner;
  const { [from]: value, ...rest } = owner;
  return { ...rest, [to]: owner[to] ?? value } as T;
}

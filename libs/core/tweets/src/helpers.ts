import type { IncludedTweet, Tweet, User } from './schema.ts';

/** The author's user object, if X included it. */
export function authorOf(tweet: Tweet): User | undefined {
  return includedUser(tweet, tweet.author_id);
}

/** The uncut text: all of a long post, and for a retweet "RT @name: " and all of the original. */
export function fullText(tweet: Tweet): string {
  const reference = tweet.referenced_tweets?.find(({ type }) => type === 'retweeted');
  const original = includedTweet(tweet, reference?.id);
  if (!original || !ownText(original)) return ownText(tweet);
  const name = includedUser(tweet, original.author_id)?.username;
  const prefix = /^RT @\w+: /.exec(tweet.text)?.[0] ?? (name ? `RT @${name}: ` : 'RT: ');
  return prefix + ownText(original);
}

/** Where the links of the tweet, and of what it retweets or quotes, lead. Each appears once. */
export function linksOf(tweet: Tweet): string[] {
  const tweets = new Set<IncludedTweet>([tweet]);
  // The set grows while we walk it, which reaches the quote inside a retweet.
  for (const { referenced_tweets = [] } of tweets) {
    for (const { type, id } of referenced_tweets) {
      const shared = type !== 'replied_to' && includedTweet(tweet, id);
      if (shared) tweets.add(shared);
    }
  }
  const links = [...tweets].flatMap(({ entities }) => entities?.urls ?? []);
  // A retweet repeats the original's link, and often only one of the two is unwound.
  const targets = new Map<string, string>();
  for (const { url, expanded_url, unwound_url } of links) {
    const posted = expanded_url ?? url ?? unwound_url;
    if (posted) targets.set(posted, unwound_url ?? targets.get(posted) ?? posted);
  }
  return [...new Set(targets.values())];
}

export function includedUser(tweet: Tweet, id: string | null | undefined): User | undefined {
  return id ? tweet.includes.users.find((user) => user.id === id) : undefined;
}

export function includedTweet(tweet: Tweet, id: string | undefined): IncludedTweet | undefined {
  return id ? tweet.includes.tweets?.find((included) => included.id === id) : undefined;
}

function ownText(tweet: IncludedTweet): string {
  return tweet.note_tweet?.text ?? tweet.text ?? '';
}

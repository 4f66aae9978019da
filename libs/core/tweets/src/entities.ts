import { includedTweet, originalOf } from './helpers.ts';
import type { Entities, IncludedTweet, Tweet } from './schema.ts';

/** The tweet's entities, with those that X cut from a long post or a retweet. */
export function entitiesOf(tweet: Tweet): Entities | undefined {
  const original = originalOf(tweet);
  return completed(ownEntities(tweet), original && ownEntities(original));
}

/** The hashtags of the uncut text, without `#`. Each appears once. */
export function hashtagsOf(tweet: Tweet): string[] {
  return [...new Set(entitiesOf(tweet)?.hashtags?.flatMap(({ tag }) => tag ?? []))];
}

/** The usernames that the uncut text mentions, without `@`. Each appears once. */
export function mentionsOf(tweet: Tweet): string[] {
  return [...new Set(entitiesOf(tweet)?.mentions?.flatMap(({ username }) => username ?? []))];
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

function ownEntities({ entities, note_tweet }: IncludedTweet): Entities | undefined {
  return completed(entities, note_tweet?.entities);
}

/** A cut text has mentions and links of its own, such as whom it answers. Its last tag may be half. */
function completed(cut: Entities | undefined, whole: Entities | undefined): Entities | undefined {
  if (!cut || !whole) return cut ?? whole;
  const entities = { ...cut, ...whole };
  if (cut.mentions) {
    entities.mentions = united(cut.mentions, whole.mentions, (user) =>
      user.username?.toLowerCase(),
    );
  }
  if (cut.urls) entities.urls = unitedLinks(cut.urls, whole.urls);
  return entities;
}

type Links = NonNullable<Entities['urls']>;

export function unitedLinks(links: Links, more: Links | undefined): Links {
  return united(links, more, (link) => link.expanded_url ?? link.url);
}

/** The first list itself, unless the second has something new. */
function united<T>(
  items: readonly T[],
  more: readonly T[] = [],
  keyOf: (item: T) => unknown,
): readonly T[] {
  const known = new Set(items.map(keyOf));
  const added = more.filter((item) => !known.has(keyOf(item)));
  return added.length > 0 ? items.concat(added) : items;
}

import { includedTweet, includedUser, originalOf } from './helpers.ts';
import { objectsIn } from './json.ts';
import type { IncludedTweet, Tweet, User } from './schema.ts';

type Json = Record<string, unknown>;

const KINDS = [
  ['retweeted', 'retweet'],
  ['quoted', 'quote'],
  ['replied_to', 'reply'],
] as const;

/** A retweet of a quote is a retweet, and a quote that also answers is a quote. */
export function kindOf({ referenced_tweets = [] }: Tweet): string {
  return (
    KINDS.find(([type]) => referenced_tweets.some((to) => to.type === type))?.[1] ?? 'original'
  );
}

/** The tweet that this one retweets, quotes or answers, and its author, as far as X included them. */
export function referenceOf(
  tweet: Tweet,
  type: string,
): { tweet?: IncludedTweet; author?: User } | undefined {
  const reference = tweet.referenced_tweets?.find((candidate) => candidate.type === type);
  const included = includedTweet(tweet, reference?.id);
  // A table that is read back names the author in the reference, as it has no ids to look up.
  const username = reference?.username;
  const named = typeof username === 'string' ? { username } : undefined;
  return (
    reference && { tweet: included, author: includedUser(tweet, included?.author_id) ?? named }
  );
}

export function retweetedUsername(tweet: Tweet): string | undefined {
  const retweeted = referenceOf(tweet, 'retweeted');
  return retweeted && (retweeted.author?.username ?? /^RT @(\w+)[: ]/.exec(tweet.text)?.[1]);
}

/** Also where the answered tweet is gone, if the user is included or mentioned. */
export function answeredUsername(tweet: Tweet): string | undefined {
  const userId = tweet.in_reply_to_user_id as string | undefined;
  const mention = userId ? tweet.entities?.mentions?.find(({ id }) => id === userId) : undefined;
  return (referenceOf(tweet, 'replied_to')?.author ?? includedUser(tweet, userId) ?? mention)
    ?.username;
}

/** For each of the keys, the object that X included under it, if any. Nothing without a list of keys. */
export function includedObjects(
  tweet: Tweet,
  list: 'media' | 'polls' | 'places',
  keys: unknown,
): (Json | undefined)[] | undefined {
  const included = tweet.includes[list];
  const objects = (Array.isArray(included) ? included : []) as (Json | null)[];
  if (!Array.isArray(keys)) return undefined;
  return keys.map(
    (key) => objects.find((item) => key && (item?.media_key ?? item?.id) === key) ?? undefined,
  );
}

/** The address of each photo, or of a video's best file or its preview. A retweet has its original's. */
export function mediaOf(tweet: Tweet): string[] {
  const attachments = (originalOf(tweet)?.attachments ?? tweet.attachments) as Json | undefined;
  return (includedObjects(tweet, 'media', attachments?.media_keys) ?? []).flatMap((media) => {
    const variants = (Array.isArray(media?.variants) ? media.variants : []) as Json[];
    const rateOf = (variant?: Json): number => Number(variant?.bit_rate ?? variant?.bitrate ?? -1);
    const [best] = variants.toSorted((a, b) => rateOf(b) - rateOf(a));
    const address = media?.url ?? best?.url ?? media?.preview_image_url;
    return typeof address === 'string' ? address : [];
  });
}

/** Some archives name a tweet's place without its id. */
export function placeOf(tweet: Tweet): unknown {
  const placeId = (tweet.geo as Json | undefined)?.place_id;
  return objectsIn(tweet.includes.places).find(({ id }) => id === placeId)?.full_name;
}

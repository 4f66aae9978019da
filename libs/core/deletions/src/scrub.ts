import {
  asObject,
  mentionsIn,
  objectsIn,
  respellIncludes,
  respellTweet,
  type JsonObject,
  type StreamMessage,
} from '@amba/tweets';
import { removes, SCRUB_GEO, type ReasonOf } from './deletion.ts';

export type Scrubbed =
  { kind: 'kept' } | { kind: 'removed' } | { kind: 'changed'; message: StreamMessage };

/** For each list of `includes`: the key of its items, and the items that a tweet uses. */
const USES: Record<string, [key: string, usedBy: (tweet: JsonObject) => unknown[]]> = {
  users: ['id', (it) => [it.author_id, it.in_reply_to_user_id, ...mentionsIn(it).map(idOf)]],
  media: ['media_key', ({ attachments }) => [asObject(attachments).media_keys].flat()],
  polls: ['id', ({ attachments }) => [asObject(attachments).poll_ids].flat()],
  places: ['id', ({ geo }) => [asObject(geo).place_id]],
};

const idOf = ({ id }: JsonObject): string => String(id);

/**
 * What may stay of a message. A retweet goes with its original. A quote or reply loses the embedded
 * tweet, and the users, media, polls and places that only this one used, but keeps its id.
 */
export function scrub(message: StreamMessage, reasonOf: ReasonOf): Scrubbed {
  const isGone = (tweet: JsonObject): boolean => removes(reasonOf(idOf(tweet)));
  const isCopy = (tweet: JsonObject): boolean =>
    objectsIn(tweet.referenced_tweets).some((to) => to.type === 'retweeted' && isGone(to));
  const mayStay = (tweet: JsonObject): boolean => !isGone(tweet) && !isCopy(tweet);
  const withoutPlace = (tweet: JsonObject): JsonObject =>
    Object.keys(asObject(tweet.geo)).length > 0 && reasonOf(idOf(tweet)) === SCRUB_GEO
      ? { ...tweet, geo: {} }
      : tweet;

  const data = respellTweet(message.data);
  if (!mayStay(data)) return { kind: 'removed' };
  const includes = { ...respellIncludes(asObject(message.includes)) };
  const before = [data, ...objectsIn(includes.tweets)];
  const after = before.filter(mayStay).map(withoutPlace);
  if (before.every((tweet, at) => tweet === after[at])) return { kind: 'kept' };

  if (includes.tweets) includes.tweets = after.slice(1);
  for (const [list, [key, usedBy]] of Object.entries(USES)) {
    if (!includes[list]) continue;
    const [wasUsed, isUsed] = [new Set(before.flatMap(usedBy)), new Set(after.flatMap(usedBy))];
    includes[list] = objectsIn(includes[list]).filter(
      (item) => isUsed.has(item[key]) || !wasUsed.has(item[key]),
    );
  }
  const changed = { ...message, data: after[0]!, includes: message.includes && includes };
  return { kind: 'changed', message: changed };
}

/** Whether a line that cannot be parsed, such as a cut one, names a tweet that must change. */
export function namesDeletion(line: Buffer, reasonOf: ReasonOf): boolean {
  const ids = line.toString('latin1').matchAll(/"id(?:_str)?"\s*:\s*"?(\d+)/g);
  return [...ids].some(([, id]) => reasonOf(id!));
}

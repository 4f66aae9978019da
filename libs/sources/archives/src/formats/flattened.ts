import { asObject, isObject, mentionsIn, objectsIn, respellTweet, splitPage } from '@amba/tweets';
import type { JsonObject, StreamMessage } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { isV2Tweet } from './v2.ts';

export const flattened: ArchiveFormat = {
  name: 'twarc2 flatten',
  recognises(record) {
    const { author, __twarc, referenced_tweets } = record;
    const isInlined =
      isObject(author) || !!__twarc || objectsIn(referenced_tweets).some(({ text }) => text);
    return isInlined && isV2Tweet(record);
  },
  read: (record, reader) => unflatten(record).forEach((message) => reader.tweet(message)),
};

type Includes = Record<'users' | 'tweets' | 'media' | 'polls' | 'places', JsonObject[]>;

/** Undoes `twarc2 flatten`, which writes each included object into the place that refers to it. */
export function unflatten(record: JsonObject): StreamMessage[] {
  const { __twarc, matching_rules, ...flat } = record;
  const includes: Includes = { users: [], tweets: [], media: [], polls: [], places: [] };
  const data = extractTweet(flat, includes);
  // twarc2 also expands the references of a referenced tweet, at times by half: those are left out.
  for (const reference of objectsIn(data.referenced_tweets)) {
    const { type, ...inlined } = reference;
    if (Object.keys(inlined).length < 2) continue;
    includes.tweets.push(withBareReferences(extractTweet(inlined, includes)));
  }
  return splitPage([withBareReferences(data)], includes, matching_rules);
}

function extractTweet(flat: JsonObject, includes: Includes): JsonObject {
  const { author, in_reply_to_user, ...tweet } = respellTweet(flat);
  for (const user of objectsIn([author, in_reply_to_user])) includes.users.push(bareUser(user));

  if (isObject(tweet.entities) && Array.isArray(tweet.entities.mentions)) {
    tweet.entities.mentions = mentionsIn(tweet).map(({ start, end, ...user }) => {
      const { username, id } = user;
      if ('name' in user) includes.users.push(bareUser(user));
      return id === undefined ? { start, end, username } : { start, end, username, id };
    });
  }
  if (isObject(tweet.attachments)) {
    const { media, poll, ...keys } = tweet.attachments;
    for (const item of objectsIn(media)) includes.media.push(item);
    includes.polls.push(asObject(poll));
    tweet.attachments = keys;
  }
  if (isObject(tweet.geo) && 'id' in tweet.geo) {
    const { place_id, coordinates, ...place } = tweet.geo;
    includes.places.push(place);
    tweet.geo = coordinates === undefined ? { place_id } : { place_id, coordinates };
  }
  return tweet;
}

function bareUser({ pinned_tweet, ...user }: JsonObject): JsonObject {
  return user;
}

function withBareReferences(tweet: JsonObject): JsonObject {
  if (Array.isArray(tweet.referenced_tweets)) {
    const references = objectsIn(tweet.referenced_tweets);
    tweet.referenced_tweets = references.map(({ type, id }) => ({ type, id }));
  }
  return tweet;
}

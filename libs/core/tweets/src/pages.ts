import { asObject, objectsIn, type JsonObject } from './json.ts';
import type { StreamMessage } from './schema.ts';
import { respellIncludes, respellTweet } from './spelling.ts';

type Index = Map<unknown, JsonObject>;

/** Gives each tweet of a page the includes that the stream would have sent with it. */
export function splitPage(
  page: JsonObject[],
  sharedIncludes: unknown,
  matchingRules: unknown,
): StreamMessage[] {
  const shared = respellIncludes(asObject(sharedIncludes));
  const tweets = page.map(respellTweet);

  const users = indexBy(shared.users, 'id');
  const includedTweets = indexBy(shared.tweets, 'id');
  const media = indexBy(shared.media, 'media_key');
  const polls = indexBy(shared.polls, 'id');
  const places = indexBy(shared.places, 'id');
  identifyMentions([...tweets, ...includedTweets.values()], indexBy(shared.users, 'username'));

  return tweets.map((data) => {
    const referenced = pick(includedTweets, idsOf(objectsIn(data.referenced_tweets)));
    const family = [data, ...referenced];
    const attachments = objectsIn(family.map((tweet) => tweet.attachments));
    const attached = (key: string): unknown[] => attachments.flatMap((each) => each[key]);
    const userIds = [
      ...family.map((tweet) => tweet.author_id),
      data.in_reply_to_user_id,
      ...idsOf(mentionsIn(data)),
    ];
    const includes = withoutEmptyLists({
      users: pick(users, userIds),
      tweets: referenced,
      media: pick(media, attached('media_keys')),
      polls: pick(polls, attached('poll_ids')),
      places: pick(places, [asObject(data.geo).place_id]),
    });
    return { data, includes, matching_rules: matchingRules };
  });
}

export function mentionsIn(tweet: JsonObject): JsonObject[] {
  return objectsIn(asObject(tweet.entities).mentions);
}

/** Until mid-2021 a mention had no id. Flattening adds it, so we do too, and both forms agree. */
function identifyMentions(tweets: JsonObject[], usersByName: Index): void {
  for (const tweet of tweets) {
    for (const mention of mentionsIn(tweet)) {
      const user = usersByName.get(mention.username);
      if (user) mention.id ??= user.id;
    }
  }
}

function indexBy(list: unknown, key: string): Index {
  const index: Index = new Map();
  for (const item of objectsIn(list)) if (item[key] != null) index.set(item[key], item);
  return index;
}

function idsOf(objects: JsonObject[]): unknown[] {
  return objects.map(({ id }) => id);
}

function pick(index: Index, keys: unknown[]): JsonObject[] {
  if (index.size === 0 || keys.length === 0) return [];
  return [...new Set(keys)].map((key) => index.get(key)).filter((item) => item !== undefined);
}

function withoutEmptyLists(lists: Record<string, JsonObject[]>): JsonObject {
  const kept: JsonObject = {};
  for (const name in lists) if (lists[name]!.length > 0) kept[name] = lists[name];
  return kept;
}

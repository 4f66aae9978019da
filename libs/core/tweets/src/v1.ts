import { asObject, isObject, objectsIn, type JsonObject } from './json.ts';
import type { StreamMessage } from './schema.ts';
import { parseTime } from './time.ts';

/** A tweet of API version 1.1 as the v2 stream would have sent it. Fields that v2 lacks are left out. */
export function fromV1(status: JsonObject): StreamMessage {
  const { retweeted_status: retweeted, quoted_status: quoted } = status;
  const originals = objectsIn([retweeted, quoted ?? asObject(retweeted).quoted_status]);
  const family = [status, ...originals];
  const includes = compact({
    users: unique(objectsIn(family.map(({ user }) => user)).map(toUser), 'id'),
    tweets: originals.map(toTweet),
    media: unique(family.flatMap(mediaOf).map(toMedia), 'media_key'),
    places: objectsIn([status.place]).map(toPlace),
  });
  const rules = objectsIn(status.matching_rules).map((rule) => ({
    ...compact({ id: idOf(rule) }),
    tag: rule.tag ?? null,
  }));
  return { data: toTweet(status), includes, matching_rules: rules };
}

function toTweet(status: JsonObject): JsonObject {
  const whole = wholeOf(status);
  return compact({
    id: idOf(status),
    text: whole.full_text ?? status.text,
    created_at: isoTime(status.created_at),
    author_id: idOf(asObject(status.user)),
    in_reply_to_user_id: idOf(status, 'in_reply_to_user_id'),
    referenced_tweets: referencesOf(status),
    entities: toEntities(asObject(whole.entities), mediaOf(status)),
    attachments: optional({ media_keys: mediaOf(status).map(mediaKey) }),
    geo: optional({ place_id: asObject(status.place).id, coordinates: status.coordinates }),
    lang: status.lang,
    source: typeof status.source === 'string' ? status.source.replace(/<[^<>]*>/g, '') : undefined,
    possibly_sensitive: status.possibly_sensitive,
    public_metrics: optional({
      retweet_count: status.retweet_count,
      reply_count: status.reply_count,
      like_count: status.favorite_count,
      quote_count: status.quote_count,
    }),
    withheld: optional({
      copyright: status.withheld_copyright,
      country_codes: status.withheld_in_countries,
    }),
  });
}

/** The stream cut a tweet at 140 characters and put its whole text and entities aside. */
function wholeOf(status: JsonObject): JsonObject {
  return isObject(status.extended_tweet) ? status.extended_tweet : status;
}

function referencesOf(status: JsonObject): JsonObject[] {
  const quotedId = idOf(asObject(status.quoted_status)) ?? idOf(status, 'quoted_status_id');
  return [
    { type: 'retweeted', id: idOf(asObject(status.retweeted_status)) },
    { type: 'quoted', id: quotedId },
    { type: 'replied_to', id: idOf(status, 'in_reply_to_status_id') },
  ].filter(({ id }) => id != null);
}

function toEntities(entities: JsonObject, media: JsonObject[]): JsonObject | undefined {
  const toTag = (tag: JsonObject): JsonObject => spanning(tag, { tag: tag.text });
  return optional({
    urls: [...objectsIn(entities.urls), ...media].map((link) =>
      spanning(link, {
        url: link.url,
        expanded_url: link.expanded_url,
        display_url: link.display_url,
        unwound_url: asObject(link.unwound).url,
      }),
    ),
    hashtags: objectsIn(entities.hashtags).map(toTag),
    cashtags: objectsIn(entities.symbols).map(toTag),
    mentions: objectsIn(entities.user_mentions).map((user) =>
      spanning(user, { username: user.screen_name, id: idOf(user) }),
    ),
  });
}

function spanning({ indices }: JsonObject, fields: JsonObject): JsonObject {
  const [start, end] = Array.isArray(indices) ? (indices as unknown[]) : [];
  return compact({ start, end, ...fields });
}

function toUser(user: JsonObject): JsonObject {
  return compact({
    id: idOf(user),
    username: user.screen_name,
    name: user.name,
    created_at: isoTime(user.created_at),
    description: user.description,
    location: user.location,
    url: user.url,
    profile_image_url: user.profile_image_url_https,
    protected: user.protected,
    verified: user.verified,
    public_metrics: optional({
      followers_count: user.followers_count,
      following_count: user.friends_count,
      tweet_count: user.statuses_count,
      listed_count: user.listed_count,
    }),
  });
}

function mediaOf(status: JsonObject): JsonObject[] {
  const { extended_entities, entities } = wholeOf(status);
  return objectsIn(asObject(extended_entities ?? entities).media);
}

/** A v2 media key is the media's id after a number for its type. */
function mediaKey(media: JsonObject): string {
  const prefix = media.type === 'video' ? 7 : media.type === 'animated_gif' ? 16 : 3;
  const id = idOf(media);
  return `${prefix}_${typeof id === 'string' ? id : ''}`;
}

function toMedia(media: JsonObject): JsonObject {
  return compact({
    media_key: mediaKey(media),
    type: media.type,
    [media.type === 'photo' ? 'url' : 'preview_image_url']: media.media_url_https,
    alt_text: media.ext_alt_text,
    variants: asObject(media.video_info).variants,
  });
}

function toPlace(place: JsonObject): JsonObject {
  const { id, name, full_name, place_type, country, country_code } = place;
  return compact({ id, name, full_name, place_type, country, country_code });
}

/** The number beside an `id_str` may have been rounded by whatever saved it. */
function idOf(owner: JsonObject, key = 'id'): unknown {
  return owner[`${key}_str`] ?? owner[key];
}

function isoTime(text: unknown): string | undefined {
  const at = typeof text === 'string' ? parseTime(text) : undefined;
  return at === undefined ? undefined : new Date(at).toISOString();
}

function unique(objects: JsonObject[], key: string): JsonObject[] {
  const seen = new Set<unknown>();
  return objects.filter((item) => !seen.has(item[key]) && seen.add(item[key]));
}

/** Version 2 leaves out what version 1.1 sent as null or as an empty list. */
function compact(fields: JsonObject): JsonObject {
  const kept: JsonObject = {};
  for (const key in fields) {
    const value = fields[key];
    if (value != null && !(Array.isArray(value) && value.length === 0)) kept[key] = value;
  }
  return kept;
}

function optional(fields: JsonObject): JsonObject | undefined {
  const kept = compact(fields);
  return Object.keys(kept).length > 0 ? kept : undefined;
}

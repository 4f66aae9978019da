import { asObject, isObject, isoTime, objectsIn } from '@amba/tweets';
import type { JsonObject, StreamMessage } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { authorIdOf, numberOf, textOf, UNREADABLE } from './values.ts';

/** What names the author in the records of other tools that also have `id_str` and `text`. */
const OTHER_AUTHOR_KEYS = [
  'author',
  'username',
  'user_name',
  'user_screen_name',
  'from_user',
  'sender',
];

export const v1: ArchiveFormat = {
  name: 'v1.1',
  recognises(record) {
    const { user } = record;
    if (!('text' in record || 'full_text' in record)) return false;
    if (user == null) return 'id_str' in record && !OTHER_AUTHOR_KEYS.some((key) => key in record);
    // With `trim_user`, a user is nothing but an id.
    const isUser =
      isObject(user) &&
      ('screen_name' in user || Object.keys(user).every((key) => /^id(_str)?$/.test(key)));
    return isUser && ('id_str' in record || 'id' in record);
  },
  read: (record, reader) => reader.tweet(fromV1(record)),
};

/**
 * A tweet of API version 1.1 as the v2 stream would have sent it. Fields that v2 lacks are left out.
 * Most tools keep to that version's names, so other formats map to it, and may add `note_tweet`,
 * `article`, `view_count`, `is_retweet` and `edit_history_tweet_ids`.
 */
export function fromV1(status: JsonObject): StreamMessage {
  const { retweeted_status: retweeted, quoted_status: quoted } = status;
  const originals = objectsIn([retweeted, quoted ?? asObject(retweeted).quoted_status]);
  const family = [status, ...originals];
  const includes = compact({
    users: usersOf(family),
    tweets: originals.map(toTweet),
    media: unique(
      mediaOf(status)
        .concat(...originals.map(mediaOf))
        .map(toMedia),
      (media) => media.media_key ?? media,
    ),
    places: objectsIn([status.place]).map(toPlace),
  });
  const rules = objectsIn(status.matching_rules).map((rule) => ({
    ...compact({ id: idOf(rule) }),
    tag: rule.tag ?? null,
  }));
  return { data: toTweet(status), includes, matching_rules: rules };
}

function usersOf(family: JsonObject[]): JsonObject[] {
  const users = family.map(({ user }) => toUser(asObject(user)));
  if (users[0]?.username) users[0].id = authorIdOf(users[0].id);
  const answered = answeredUserOf(family[0]!);
  if (answered) users.push(answered);
  return unique(
    users.filter(({ id }) => id !== undefined),
    ({ id }) => id,
  );
}

/** Whom a reply answers, where no mention says so. */
function answeredUserOf(status: JsonObject): JsonObject | undefined {
  const id = status.in_reply_to_user_id_str ?? status.in_reply_to_user_id;
  const username = status.in_reply_to_screen_name;
  if (typeof id !== 'string' || !username) return undefined;
  const mentions = objectsIn(asObject(wholeOf(status).entities).user_mentions);
  return mentions.some((user) => idOf(user) === id) ? undefined : { id, username };
}

function toTweet(status: JsonObject): JsonObject {
  const whole = wholeOf(status);
  const media = mediaOf(status);
  const note = status.note_tweet;
  return compact({
    id: idOf(status),
    text: whole.full_text ?? status.text,
    created_at: timeOf(status.created_at) ?? (status.created_at ? UNREADABLE : undefined),
    author_id: idOf(asObject(status.user)),
    conversation_id: status.conversation_id_str ?? status.conversation_id,
    edit_history_tweet_ids: status.edit_history_tweet_ids,
    in_reply_to_user_id: status.in_reply_to_user_id_str ?? status.in_reply_to_user_id,
    referenced_tweets: referencesOf(status),
    entities: toEntities(whole.entities, media),
    note_tweet: isObject(note)
      ? compact({ text: note.text, entities: toEntities(note.entities, []) })
      : note,
    article: status.article,
    attachments: optional({ media_keys: media.flatMap((item) => mediaKey(item) ?? []) }),
    geo: optional({ place_id: asObject(status.place).id, coordinates: status.coordinates }),
    lang: status.lang,
    source:
      typeof status.source === 'string' ? status.source.replace(/<[^<>]*>/g, '') : status.source,
    possibly_sensitive: status.possibly_sensitive,
    public_metrics: metrics({
      retweet_count: status.retweet_count,
      reply_count: status.reply_count,
      like_count: status.favorite_count,
      quote_count: status.quote_count,
      bookmark_count: status.bookmark_count,
      impression_count: status.view_count,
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
  const retweetedId =
    idOf(asObject(status.retweeted_status)) ??
    status.retweeted_status_id_str ??
    status.retweeted_status_id;
  const quotedId =
    idOf(asObject(status.quoted_status)) ?? status.quoted_status_id_str ?? status.quoted_status_id;
  const references = [
    { type: 'retweeted', id: retweetedId },
    { type: 'quoted', id: quotedId },
    { type: 'replied_to', id: status.in_reply_to_status_id_str ?? status.in_reply_to_status_id },
  ].filter(({ id }) => id != null);
  // Some files say that a tweet is a retweet, but not of what.
  return status.is_retweet === true && retweetedId == null
    ? [{ type: 'retweeted' }, ...references]
    : references;
}

function toEntities(given: unknown, media: JsonObject[]): unknown {
  if (given != null && !isObject(given)) return given;
  const entities = asObject(given);
  const mediaLinks = media.filter(({ url }) => url);
  const toTag = (tag: JsonObject): JsonObject => spanning(tag, { tag: tag.text });
  return optional({
    urls: mapList(
      mediaLinks.length > 0 ? [entities.urls ?? [], mediaLinks].flat() : entities.urls,
      (link) =>
        spanning(link, {
          url: link.url,
          expanded_url: link.expanded_url,
          display_url: link.display_url,
          unwound_url: asObject(link.unwound).url,
        }),
    ),
    hashtags: mapList(entities.hashtags, toTag),
    cashtags: mapList(entities.symbols, toTag),
    mentions: mapList(entities.user_mentions, (user) =>
      spanning(user, { username: user.screen_name, id: idOf(user) }),
    ),
  });
}

/** What has the wrong type stays, so that it is dropped and counted later. */
function mapList(list: unknown, map: (item: JsonObject) => JsonObject): unknown {
  return Array.isArray(list)
    ? list.map((item: unknown) => (isObject(item) ? map(item) : item))
    : list;
}

function spanning({ indices }: JsonObject, fields: JsonObject): JsonObject {
  const [start, end] = Array.isArray(indices) ? (indices as unknown[]) : [];
  return compact(
    fields,
    start == null ? {} : compact({ start: numberOf(start), end: numberOf(end) }),
  );
}

function toUser(user: JsonObject): JsonObject {
  return compact({
    id: idOf(user),
    username: user.screen_name,
    name: user.name,
    created_at: timeOf(user.created_at),
    description: user.description,
    location: user.location,
    url: user.url,
    profile_image_url: user.profile_image_url_https,
    protected: user.protected,
    verified: user.verified,
    public_metrics: metrics({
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

/** A v2 media key is the media's id after a number for its type. Without an id, its address serves. */
function mediaKey(media: JsonObject): unknown {
  const prefix = media.type === 'video' ? 7 : media.type === 'animated_gif' ? 16 : 3;
  const id = idOf(media);
  if (typeof id === 'string') return `${prefix}_${id}`;
  return media.media_url_https ?? objectsIn(asObject(media.video_info).variants)[0]?.url;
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
function idOf(owner: JsonObject): unknown {
  return owner.id_str ?? owner.id;
}

function timeOf(time: unknown): string | undefined {
  return isoTime(textOf(time));
}

function unique(objects: JsonObject[], keyOf: (item: JsonObject) => unknown): JsonObject[] {
  if (objects.length < 2) return objects;
  const seen = new Set<unknown>();
  return objects.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

/** Version 2 leaves out what version 1.1 sent as null or as an empty list. */
function compact(fields: JsonObject, kept: JsonObject = {}): JsonObject {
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

/** Tables and account downloads write numbers as text. */
function metrics(counts: JsonObject): JsonObject | undefined {
  for (const key in counts) counts[key] = numberOf(counts[key]);
  return optional(counts);
}

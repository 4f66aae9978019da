import { SECOND } from '@amba/common';
import { isoOf, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { fromV1 } from './v1.ts';
import { flagOf, idOf, itemsOf, numberOf, textOf, typedText } from './values.ts';

const COLUMNS = ['timestamp_utc', 'user_screen_name', 'id', 'text'];

/** The tables of twitwi, minet and gazouilloire. Their text has its links and quotes written out. */
export const twitwi: ArchiveFormat = {
  name: 'twitwi',
  recognises: (record) => COLUMNS.every((name) => name in record),
  recognisesHeader: (columns) => COLUMNS.every((name) => columns.includes(name)),
  read: (row, reader) => reader.tweet(fromV1(statusOf(row))),
};

function statusOf(row: JsonObject): JsonObject {
  const text = textOf(typedText(row.text));
  const [lng, lat] = [numberOf(row.lng), numberOf(row.lat)];
  return {
    id_str: idOf(row.id),
    full_text: text,
    created_at: timeOf(row.timestamp_utc),
    user: userOf(row),
    in_reply_to_status_id_str: idOf(row.to_tweetid),
    in_reply_to_user_id_str: idOf(row.to_userid),
    in_reply_to_screen_name: row.to_username,
    retweeted_status: originalOf(row.retweeted_id, row.retweeted_user_id, row.retweeted_user),
    quoted_status: originalOf(row.quoted_id, row.quoted_user_id, row.quoted_user),
    entities: entitiesOf(row),
    place: row.place_name ? placeOf(row) : undefined,
    lang: row.lang,
    source: row.source_name,
    possibly_sensitive: flagOf(row.possibly_sensitive),
    retweet_count: row.retweet_count,
    reply_count: row.reply_count,
    favorite_count: row.like_count,
    view_count: row.impression_count,
    coordinates: lng == null ? undefined : { type: 'Point', coordinates: [lng, lat] },
  };
}

function originalOf(id: unknown, userId: unknown, screen_name: unknown): JsonObject | undefined {
  return id ? { id_str: idOf(id), user: { id_str: idOf(userId), screen_name } } : undefined;
}

function entitiesOf(row: JsonObject): JsonObject {
  const [mentionedIds, mediaTypes] = [
    itemsOf(row.mentioned_ids, '|'),
    itemsOf(row.media_types, '|'),
  ];
  return {
    urls: itemsOf(row.links, '|').map((expanded_url) => ({ expanded_url })),
    hashtags: itemsOf(row.hashtags, '|').map((text) => ({ text })),
    user_mentions: itemsOf(row.mentioned_names, '|').map((screen_name, at) => ({
      screen_name,
      id_str: mentionedIds[at],
    })),
    media: itemsOf(row.media_urls, '|').map((url, at) =>
      mediaTypes[at] === 'photo'
        ? { type: 'photo', media_url_https: url }
        : { type: mediaTypes[at], video_info: { variants: [{ url }] } },
    ),
  };
}

function placeOf({ place_name, place_type, place_country_code }: JsonObject): JsonObject {
  return { full_name: place_name, place_type, country_code: place_country_code };
}

function userOf(row: JsonObject): JsonObject {
  return {
    id_str: idOf(row.user_id),
    screen_name: row.user_screen_name,
    name: row.user_name,
    created_at: timeOf(row.user_timestamp_utc),
    description: row.user_description,
    location: row.user_location,
    url: row.user_url,
    profile_image_url_https: row.user_image,
    verified: flagOf(row.user_verified),
    followers_count: row.user_followers,
    friends_count: row.user_friends,
    statuses_count: row.user_tweets,
    listed_count: row.user_lists,
  };
}

/** `local_time` has no zone, so the time comes from the seconds beside it. */
function timeOf(cell: unknown): unknown {
  const seconds = numberOf(cell);
  return typeof seconds === 'number' ? isoOf(seconds * SECOND) : cell;
}

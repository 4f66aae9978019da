import { asObject, isObject, objectsIn, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { fromV1 } from './v1.ts';
import { idInAddress, itemsOf, longPostOf, mixedText, textOf, UNREADABLE } from './values.ts';

const TWEET_ADDRESS = /^https?:\/\/(twitter|x)\.com\/\w+\/status\/\d/;

/** snscrape, and twscrape, which copies its shape. Versions from before 2021 have no `_type`. */
export const snscrape: ArchiveFormat = {
  name: 'snscrape',
  recognises: (record) =>
    textOf(record._type).startsWith('snscrape.') ||
    (hasText(record) &&
      TWEET_ADDRESS.test(textOf(record.url)) &&
      (isObject(record.user) || 'username' in record)),
  read(record, reader) {
    if (!textOf(record._type ?? 'twitter.Tweet').endsWith('twitter.Tweet'))
      reader.notice('not-tweets');
    else if (!hasText(record)) reader.unknown(record);
    else
      reader.tweet(
        fromV1(statusOf(record)),
        'id_str' in record ? { format: 'twscrape' } : undefined,
      );
  },
};

function hasText(record: unknown): record is JsonObject {
  return isObject(record) && typeof (record.rawContent ?? record.content) === 'string';
}

function statusOf(tweet: JsonObject): JsonObject {
  const { retweetedTweet, quotedTweet, place, coordinates } = tweet;
  const text = mixedText(tweet.rawContent ?? tweet.content);
  const id = tweet.id_str ?? idInAddress(tweet.url) ?? tweet.id;
  // A tool that reads numbers as JavaScript does has rounded the ids, but not the one in the address.
  const isRounded = !tweet.id_str && !!tweet.id && id !== tweet.id;
  const whole = (other: unknown): unknown => {
    if (!isRounded || !(Number(other) > Number.MAX_SAFE_INTEGER)) return other;
    return other === tweet.id ? id : UNREADABLE;
  };
  const entities = entitiesOf(tweet, isRounded);
  return {
    id_str: id,
    full_text: text,
    note_tweet: longPostOf(text, entities),
    created_at: tweet.date,
    user: isObject(tweet.user)
      ? userOf(tweet.user, whole(tweet.user.id))
      : { screen_name: tweet.username },
    conversation_id_str: tweet.conversationIdStr ?? whole(tweet.conversationId),
    in_reply_to_status_id_str: tweet.inReplyToTweetIdStr ?? whole(tweet.inReplyToTweetId),
    in_reply_to_user_id_str: whole(asObject(tweet.inReplyToUser).id),
    in_reply_to_screen_name: asObject(tweet.inReplyToUser).username,
    retweeted_status: hasText(retweetedTweet) ? statusOf(retweetedTweet) : undefined,
    retweeted_status_id_str: asObject(retweetedTweet).id,
    quoted_status: hasText(quotedTweet) ? statusOf(quotedTweet) : undefined,
    quoted_status_id_str: asObject(quotedTweet).id,
    entities,
    lang: tweet.lang,
    source: tweet.sourceLabel ?? tweet.source,
    possibly_sensitive: tweet.possibly_sensitive,
    retweet_count: tweet.retweetCount,
    reply_count: tweet.replyCount,
    favorite_count: tweet.likeCount,
    quote_count: tweet.quoteCount,
    bookmark_count: tweet.bookmarkCount ?? tweet.bookmarkedCount,
    view_count: tweet.viewCount,
    place: isObject(place) ? placeOf(place) : undefined,
    coordinates: isObject(coordinates)
      ? { type: 'Point', coordinates: [coordinates.longitude, coordinates.latitude] }
      : undefined,
  };
}

function entitiesOf(tweet: JsonObject, isRounded: boolean): JsonObject {
  const shortLinks = itemsOf(tweet.tcooutlinks, ' ');
  return {
    urls: Array.isArray(tweet.links)
      ? objectsIn(tweet.links).map(({ url, tcourl, text, indices }) => ({
          url: tcourl,
          expanded_url: url,
          display_url: text,
          indices,
        }))
      : itemsOf(tweet.outlinks, ' ').map((url, at) => ({ url: shortLinks[at], expanded_url: url })),
    hashtags: itemsOf(tweet.hashtags).map((text) => ({ text })),
    symbols: itemsOf(tweet.cashtags).map((text) => ({ text })),
    user_mentions: objectsIn(tweet.mentionedUsers).map(({ id, username }) => ({
      id: isRounded ? undefined : id,
      screen_name: username,
    })),
    media: mediaOf(tweet.media),
  };
}

/** snscrape has one list, and twscrape one for each type. */
function mediaOf(media: unknown): JsonObject[] {
  return objectsIn(isObject(media) ? Object.values(media).flat() : media).map((item) => {
    const isGif = 'videoUrl' in item || textOf(item._type).endsWith('Gif');
    return {
      type: isGif ? 'animated_gif' : 'thumbnailUrl' in item ? 'video' : 'photo',
      media_url_https: item.thumbnailUrl ?? item.fullUrl ?? item.url,
      video_info: { variants: variantsOf(item) },
      ext_alt_text: item.altText,
    };
  });
}

function variantsOf({ variants, videoUrl }: JsonObject): JsonObject[] {
  if (videoUrl) return [{ url: videoUrl }];
  return objectsIn(variants).map(({ url, bitrate }) => ({ url, bitrate }));
}

function userOf(user: JsonObject, id: unknown): JsonObject {
  return {
    id_str: user.id_str ?? id,
    screen_name: user.username,
    name: user.displayname,
    created_at: user.created,
    description: user.rawDescription ?? user.description,
    location: user.location,
    profile_image_url_https: user.profileImageUrl,
    protected: user.protected,
    verified: user.verified,
    followers_count: user.followersCount,
    friends_count: user.friendsCount,
    statuses_count: user.statusesCount,
    listed_count: user.listedCount,
  };
}

function placeOf({ id, name, fullName, type, country, countryCode }: JsonObject): JsonObject {
  return { id, name, full_name: fullName, place_type: type, country, country_code: countryCode };
}

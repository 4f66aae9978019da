import { asObject, isObject, objectsIn, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { fromV1 } from './v1.ts';
import { entitiesIn, idOf, longPostOf, mixedText, textOf } from './values.ts';

/** Apify's tweet scrapers, and the services that copy their shape. */
export const apify: ArchiveFormat = {
  name: 'Apify',
  recognises: (record) => isTweet(record) || isPadding(record),
  read(record, reader) {
    if (isPadding(record)) reader.notice('empty-page');
    else reader.tweet(fromV1(statusOf(record)));
  },
};

function isTweet(record: unknown): record is JsonObject {
  if (!isObject(record) || !isObject(record.author)) return false;
  return 'userName' in record.author && ('text' in record || 'fullText' in record);
}

/** What a scraper writes when a search found nothing. */
function isPadding({ noResults, type }: JsonObject): boolean {
  return noResults === true || type === 'mock_tweet';
}

function statusOf(tweet: JsonObject): JsonObject {
  // Either may be the one that is cut, whatever their names say.
  const isCut = textOf(tweet.text).length < textOf(tweet.fullText).length;
  const text = mixedText(isCut ? tweet.fullText : tweet.text);
  const entities = isObject(tweet.entities) ? tweet.entities : entitiesIn(text);
  const retweeted = tweet.retweet ?? tweet.retweeted_tweet;
  const quoted = tweet.quote ?? tweet.quoted_tweet;
  return {
    id_str: tweet.id,
    full_text: text,
    note_tweet: longPostOf(text, entities, linksOf(entities, asObject(tweet.extendedEntities))),
    article: isObject(tweet.article) ? articleOf(tweet.article) : undefined,
    created_at: tweet.createdAt,
    user: userOf(asObject(tweet.author)),
    conversation_id_str: idOf(tweet.conversationId),
    in_reply_to_status_id_str: idOf(tweet.inReplyToId),
    in_reply_to_user_id_str: idOf(tweet.inReplyToUserId),
    in_reply_to_screen_name: tweet.inReplyToUsername,
    is_retweet: tweet.isRetweet,
    retweeted_status: isTweet(retweeted) ? statusOf(retweeted) : undefined,
    retweeted_status_id_str: idOf(tweet.retweetId ?? asObject(retweeted).id),
    quoted_status: isTweet(quoted) ? statusOf(quoted) : undefined,
    quoted_status_id_str: idOf(tweet.quoteId ?? asObject(quoted).id),
    entities,
    extended_entities: asObject(tweet.extendedEntities).media ? tweet.extendedEntities : undefined,
    place: asObject(tweet.place).id ? tweet.place : undefined,
    lang: tweet.lang,
    source: tweet.source,
    possibly_sensitive: tweet.possiblySensitive,
    retweet_count: tweet.retweetCount,
    reply_count: tweet.replyCount,
    favorite_count: tweet.likeCount,
    quote_count: tweet.quoteCount,
    bookmark_count: tweet.bookmarkCount,
    view_count: tweet.viewCount,
  };
}

function linksOf(entities: JsonObject, extended: JsonObject): JsonObject[] {
  return objectsIn(entities.urls).concat(objectsIn(extended.media ?? entities.media));
}

function articleOf({ title, preview_text, previewText }: JsonObject): JsonObject {
  return { title, preview_text: preview_text ?? previewText };
}

function userOf(user: JsonObject): JsonObject {
  return {
    id_str: user.id,
    screen_name: user.userName,
    name: user.name,
    created_at: user.createdAt,
    description: user.description,
    location: user.location,
    profile_image_url_https: user.profilePicture,
    protected: user.protected,
    verified: user.isVerified,
    followers_count: user.followers,
    friends_count: user.following,
    statuses_count: user.statusesCount,
  };
}

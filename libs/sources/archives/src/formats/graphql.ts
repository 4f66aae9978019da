import { asObject, isObject, objectsIn, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat, Reader } from './format.ts';
import { fromV1 } from './v1.ts';
import { textOf, typedText } from './values.ts';

/** What X's website is sent: a timeline, a conversation or one tweet, at any depth of the record. */
export const graphql: ArchiveFormat = {
  name: 'X GraphQL',
  recognises: (record) => resultsIn(record).length > 0,
  read(record, reader) {
    for (const result of resultsIn(record)) readResult(result, reader);
  },
};

/** The extension wraps what it sees on any platform. Its own `id` is a row number. */
export const zeeschuimer: ArchiveFormat = {
  name: 'Zeeschuimer',
  recognises: (record) => 'source_platform' in record && 'data' in record,
  read({ source_platform, data }, reader) {
    if (/^(twitter|x)\b/.test(textOf(source_platform))) readResult(asObject(data), reader);
    else reader.notice('not-tweets');
  },
};

export function readResult(result: JsonObject, reader: Reader): void {
  const status = statusOf(result);
  if (status) reader.tweet(fromV1(status));
  else if (result.rest_id ?? result.tweet ?? result.legacy) reader.unknown(result);
  else reader.notice('unavailable');
}

/** The outermost tweets. Those inside them are what they retweet or quote. */
function resultsIn(parent: object, found: JsonObject[] = []): JsonObject[] {
  const { __typename: type, rest_id, legacy, tweet_results } = parent as JsonObject;
  if (isObject(tweet_results)) found.push(asObject(tweet_results.result));
  else if (type === 'Tweet' || type === 'TweetWithVisibilityResults') found.push(asObject(parent));
  else if (rest_id && isObject(legacy) && 'full_text' in legacy) found.push(asObject(parent));
  else {
    for (const child of Object.values(parent) as unknown[]) {
      if (typeof child === 'object' && child) resultsIn(child, found);
    }
  }
  return found;
}

/** Most fields are version 1.1's, under `legacy` or, in the newest answers, beside it. */
function statusOf(result: JsonObject): JsonObject | undefined {
  const tweet = isObject(result.tweet) ? result.tweet : result;
  const status = isObject(tweet.legacy) ? tweet.legacy : tweet;
  if (typeof status.full_text !== 'string') return undefined;
  const core = asObject(tweet.core);
  const note = resultOf(asObject(tweet.note_tweet).note_tweet_results);
  const edits = asObject(tweet.edit_control);
  const original = resultOf(status.retweeted_status_result ?? tweet.retweeted_status_result);
  return Object.assign(status, {
    id_str: tweet.rest_id ?? status.id_str,
    user: tweet.user ?? userOf(resultOf(core.user_results ?? core.user_result), status.user_id_str),
    source: tweet.source ?? status.source,
    view_count: asObject(tweet.views).count,
    edit_history_tweet_ids: asObject(edits.edit_control_initial ?? edits).edit_tweet_ids,
    note_tweet: note.text ? { text: typedText(note.text), entities: note.entity_set } : undefined,
    article: articleOf(resultOf(asObject(tweet.article).article_results)),
    retweeted_status: statusOf(original),
    retweeted_status_id_str: status.retweeted_status_id_str ?? original.rest_id,
    quoted_status: statusOf(resultOf(tweet.quoted_status_result)),
  });
}

function resultOf(holder: unknown): JsonObject {
  return asObject(asObject(holder).result);
}

/** X has been moving a user's fields out of `legacy`, a few at a time. */
function userOf(user: JsonObject, id: unknown): JsonObject {
  const legacy = asObject(user.legacy);
  const field = (group: string, name: string, legacyName = name): unknown =>
    asObject(user[group])[name] ?? legacy[legacyName];
  return {
    id_str: user.rest_id ?? id,
    screen_name: field('core', 'screen_name'),
    name: field('core', 'name'),
    created_at: field('core', 'created_at'),
    description: field('profile_bio', 'description'),
    location: field('location', 'location'),
    url: field('website', 'url') || undefined,
    profile_image_url_https: field('avatar', 'image_url', 'profile_image_url_https'),
    protected: field('privacy', 'protected'),
    verified: field('verification', 'verified'),
    followers_count: field('relationship_counts', 'followers', 'followers_count'),
    friends_count: field('relationship_counts', 'following', 'friends_count'),
    statuses_count: field('tweet_counts', 'tweets', 'statuses_count'),
    listed_count: legacy.listed_count,
  };
}

function articleOf({
  title,
  preview_text,
  plain_text,
  content_state,
}: JsonObject): JsonObject | undefined {
  if (title === undefined) return undefined;
  const paragraphs = objectsIn(asObject(content_state).blocks).map(({ text }) => textOf(text));
  return { title, preview_text, plain_text: plain_text ?? (paragraphs.join('\n') || undefined) };
}

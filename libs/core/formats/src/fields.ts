import { UserError } from '@amba/common';
import {
  answeredUsername,
  authorOf,
  createdAt,
  entitiesOf,
  fullText,
  hashtagsOf,
  kindOf,
  linksOf,
  mediaOf,
  mentionsOf,
  placeOf,
  referenceOf,
  retweetedUsername,
  sentAuthorOf,
  UNKNOWN_TIME,
  type Tweet,
} from '@amba/tweets';
import { checkInnerNames } from './field-names.ts';
import { tagsOf } from './tags.ts';

export type FieldReader = (tweet: Tweet, receivedAt: number) => unknown;

const DERIVED: Record<string, FieldReader> = {
  full_text: fullText,
  author: sentAuthorOf,
  author_username: (tweet) => authorOf(tweet)?.username,
  author_name: (tweet) => authorOf(tweet)?.name,
  kind: kindOf,
  retweeted_username: retweetedUsername,
  quoted_username: (tweet) => referenceOf(tweet, 'quoted')?.author?.username,
  in_reply_to_username: answeredUsername,
  entities: entitiesOf,
  hashtags: hashtagsOf,
  mentions: mentionsOf,
  media: mediaOf,
  place: placeOf,
  links: linksOf,
  tags: tagsOf,
  url: (tweet) => `https://x.com/${authorOf(tweet)?.username ?? 'i'}/status/${tweet.id}`,
  created_at: (tweet) => {
    const at = createdAt(tweet);
    return at === UNKNOWN_TIME ? undefined : new Date(at).toISOString();
  },
  received_at: (_, receivedAt) => new Date(receivedAt).toISOString(),
  /** The way to a field that X adds later. */
  data: (tweet) => tweet,
};

const TWEET_FIELDS = new Set(
  `id text article attachments author_id card_uri community_id context_annotations
  conversation_id created_at display_text_range edit_controls edit_history_tweet_ids entities geo includes
  in_reply_to_user_id lang matching_rules media_metadata note_tweet possibly_sensitive public_metrics
  referenced_tweets reply_settings scopes source withheld`.split(/\s+/),
);

const SINGLE_VALUE = /(^|_)(id|text|at|name|username|url|lang|kind|place)$/;

/** Lists of words, which spaces can part. Any other list needs JSON to stay exact. */
export const WORD_LISTS = new Set(['links', 'tags', 'hashtags', 'mentions', 'media']);

/** Whether X's tweet object has a field of this name. */
export function isTweetField(name: string): boolean {
  return TWEET_FIELDS.has(name);
}

/** Whether a format can have this field, going by its first name. */
export function isField(field: string): boolean {
  const [first = ''] = field.split('.', 1);
  return isTweetField(first) || Object.hasOwn(DERIVED, first);
}

/** A name that is known to be wrong is refused now, rather than giving empty columns for months. */
export function fieldReader(field: string): FieldReader {
  const [first = '', ...rest] = field.split('.');
  const derive = Object.hasOwn(DERIVED, first) ? DERIVED[first] : undefined;
  if (first === '' || rest.includes('')) {
    throw new UserError(`The field "${field}" has an empty name before or after a dot.`);
  }
  if (field.includes('[')) {
    throw new UserError(`Write the field "${field}" with dots alone, as in entities.urls.0.url.`);
  }
  if (rest.length > 0 && SINGLE_VALUE.test(first)) {
    throw new UserError(`"${first}" has no fields inside it, so "${field}" would always be empty.`);
  }
  if (WORD_LISTS.has(first) && !/^\d*$/.test(rest.join('.'))) {
    throw new UserError(`"${first}" is a list of texts, so "${field}" would always be empty.`);
  }
  checkInnerNames(field);
  // The author is not inside the tweet, but `data.` must lead to a new field of it too.
  if (field.startsWith('data.author.'))
    return (tweet) => valueAt(sentAuthorOf(tweet), rest.slice(1));
  if (derive) return (tweet, receivedAt) => valueAt(derive(tweet, receivedAt), rest);
  if (!isTweetField(first)) {
    const names = [...new Set([...TWEET_FIELDS, ...Object.keys(DERIVED)])].sort().join(', ');
    throw new UserError(
      `Unknown field "${field}". If X really sends it, write "data.${field}". Fields begin with one of: ${names}.`,
    );
  }
  const path = [first, ...rest];
  return (tweet) => valueAt(tweet, path);
}

/** In a list, a number picks one item, and a name gathers that field from every item that has it. */
export function valueAt(value: unknown, path: readonly string[], depth = 0): unknown {
  const name = path[depth];
  if (name === undefined) return value;
  if (typeof value !== 'object' || value === null) return undefined;
  if (Array.isArray(value) && !/^\d+$/.test(name)) {
    return value.flatMap((item) => valueAt(item, path, depth) ?? []);
  }
  if (!Object.hasOwn(value, name)) return undefined;
  return valueAt((value as Record<string, unknown>)[name], path, depth + 1);
}

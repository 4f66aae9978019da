import { HASHTAGS_IN_TEXT, type JsonObject } from '@amba/tweets';

// A value that these cannot read is passed on as it is, so that it is dropped and counted later.

/** Stands for a text that says nothing that we can use. No field takes its type. */
export const UNREADABLE = false;

/** What a tweet's id may be called, the surest first: a plain `id` may be rounded, or a row number. */
export const ID_NAMES = ['id_str', 'status_id', 'tweet_id', 'id'];

const ESCAPE = /&(amp|lt|gt);/;
const UNESCAPED_SIGN = /[<>]|&(?!(amp|lt|gt);)/;
const MENTIONS = /(?<![\w!#$%&*@/])[@＠](\w{1,15})(?![\w@])/g;
const LINKS = /https?:\/\/[!-~]+…?/g;
const SENTENCE_END = /[.,;:!?'")\]]{1,5}$/;
const SHORT_POST_CHARACTERS = 280;

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function numberOf(value: unknown): unknown {
  return typeof value === 'string' && /^\s*-?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;
}

export function flagOf(value: unknown): unknown {
  if (typeof value !== 'string' || !/^(true|false|[01])$/i.test(value)) return value;
  return /^[t1]/i.test(value);
}

/** An id from a cell or a loose field. One that is no longer whole becomes a value of the wrong type. */
export function idOf(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return String(value);
  if (typeof value !== 'string' || /^\d+$/.test(value)) return value;
  if (/^\s*(|null|none|nan|na)\s*$/i.test(value)) return undefined;
  // Spreadsheet users guard an id as '123 or ="123", rtweet as x123, and pandas writes a short one as 123.0.
  const [, digits, short] = /^[\s'="]*x?(?:(\d+)|(\d{1,15})\.0)["\s]*$/.exec(value) ?? [];
  return digits ?? short ?? UNREADABLE;
}

/** The id in a tweet's web address. */
export function idInAddress(address: unknown): string | undefined {
  return /\/status(?:es)?\/(\d+)/.exec(textOf(address))?.[1];
}

/** Some files name the author and give no id. The tweet's `author_id` is then null, and so is theirs. */
export function authorIdOf(id: unknown): string | null {
  return typeof id === 'string' ? id : null;
}

/** A list or an object that a table holds as JSON. */
export function jsonOf(value: unknown, start = /^[[{]/): unknown {
  if (typeof value !== 'string' || !start.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** The items of a list, or of a cell that joins them. */
export function itemsOf(value: unknown, separator?: string): unknown[] {
  if (Array.isArray(value)) return value;
  return separator && typeof value === 'string' && value ? value.split(separator) : [];
}

/** For a text that is known to be as its author typed it: `fullText` then gives it back unchanged. */
export function typedText(text: unknown): unknown {
  return typeof text === 'string' && ESCAPE.test(text) ? text.replaceAll('&', '&amp;') : text;
}

/** For a text that is escaped if it is short and otherwise not. An escaped one has no bare sign. */
export function mixedText(text: unknown): unknown {
  return typeof text === 'string' && UNESCAPED_SIGN.test(text) ? typedText(text) : text;
}

/** Version 1.1's entities, for a record that has none. */
export function entitiesIn(
  text: unknown,
): Record<'hashtags' | 'user_mentions' | 'urls', JsonObject[]> {
  const found = (pattern: RegExp): string[] => textOf(text).match(pattern) ?? [];
  return {
    hashtags: /[#＃]/.test(textOf(text))
      ? found(HASHTAGS_IN_TEXT).map((tag) => ({ text: tag.slice(1) }))
      : [],
    user_mentions: found(MENTIONS).map((name) => ({ screen_name: name.slice(1) })),
    urls: found(LINKS)
      .filter((url) => !url.endsWith('…'))
      .map((url) => ({ url: url.replace(SENTENCE_END, '') })),
  };
}

/** For a source that does not mark its retweets, but keeps the start that X gives their text. */
export function readsAsRetweet(text: unknown): boolean {
  return /^RT @\w+[: ]/.test(textOf(text));
}

/**
 * Scrapers give all of a long text, but may keep only the entities before its cut. Links are added
 * only if `listedLinks` has all that the record lists, those of its pictures too.
 */
export function longPostOf(
  text: unknown,
  given: JsonObject,
  listedLinks?: JsonObject[],
): JsonObject | undefined {
  if (textOf(text).length <= SHORT_POST_CHARACTERS) return undefined;
  const { hashtags, user_mentions, urls: links } = entitiesIn(text);
  const urls = listedLinks
    ? links.filter(({ url }) => !listedLinks.some((link) => link.url === url))
    : [];
  const hasMore =
    urls.length > 0 ||
    hashtags.length > itemsOf(given.hashtags).length ||
    user_mentions.length > itemsOf(given.user_mentions).length;
  return hasMore ? { text, entities: { hashtags, user_mentions, urls } } : undefined;
}

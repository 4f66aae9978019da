import type { IncludedTweet, Tweet, User } from './schema.ts';

const ESCAPES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const BARE_LINK = /^(https?:\/\/\S+)?$/;

/** The author's user object, if X included it. */
export function authorOf(tweet: Tweet): User | undefined {
  const author = tweet.includes.users.find(({ id }) => id === tweet.author_id);
  const isStandIn = author?.username === '' && author.name === undefined;
  return isStandIn ? undefined : author;
}

/** On an author whose missing values were filled in for Amba. Not enumerable, so in no copy. */
export const AS_SENT = Symbol('the author as X sent it');

/** The author without those values, so that a table does not show 0 followers for "unknown". */
export function sentAuthorOf(tweet: Tweet): User | undefined {
  const author = authorOf(tweet);
  return (author as { [AS_SENT]?: User } | undefined)?.[AS_SENT] ?? author;
}

/**
 * The uncut text as its author typed it: all of a long post, an Article's title and text, and for
 * a retweet "RT @name: " and all of the original.
 */
export function fullText(tweet: Tweet): string {
  const original = originalOf(tweet);
  const originalText = original && ownText(original);
  if (!originalText) return ownText(tweet);
  const name = includedUser(tweet, original.author_id)?.username;
  const prefix = /^RT @\w+: /.exec(tweet.text)?.[0] ?? (name ? `RT @${name}: ` : 'RT: ');
  return prefix + originalText;
}

/** Undoes X's escaping of `&`, `<` and `>`, once. */
export function asTyped(text: string): string {
  return text.replace(/&(?:amp|lt|gt);/g, (escape) => ESCAPES[escape] ?? escape);
}

/** The tweet that this one retweets, if X included it. */
export function originalOf(tweet: Tweet): IncludedTweet | undefined {
  const reference = tweet.referenced_tweets?.find(({ type }) => type === 'retweeted');
  return includedTweet(tweet, reference?.id);
}

export function includedUser(tweet: Tweet, id: string | null | undefined): User | undefined {
  return id ? tweet.includes.users.find((user) => user.id === id) : undefined;
}

export function includedTweet(tweet: Tweet, id: string | undefined): IncludedTweet | undefined {
  return id ? tweet.includes.tweets?.find((included) => included.id === id) : undefined;
}

function ownText({ text, note_tweet, article }: IncludedTweet): string {
  const typed = asTyped(note_tweet?.text ?? text ?? '');
  if (!article) return typed;
  const parts = [article.title, article.plain_text ?? article.preview_text].filter(Boolean);
  // An Article's post is usually nothing but the link to it.
  return (parts.length > 0 && BARE_LINK.test(typed) ? parts : [typed, ...parts]).join('\n\n');
}

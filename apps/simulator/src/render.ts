import { HOUR, MINUTE } from '@amba/common';
import { textOf, type Link, type Post } from './compose.ts';
import type { Selection, Spelling } from './fields.ts';
import { snowflake, type Tweet } from './tweet.ts';

type Json = Record<string, unknown>;

interface Payload {
  data: Json;
  users: Json[];
  tweets: Json[];
  media: Json[];
}

const POST_LENGTH = 280;
const RETWEET_LENGTH = 140;

const POST_KEYS: Record<string, string> = {
  note_tweet: 'note_post',
  referenced_tweets: 'referenced_posts',
  edit_history_tweet_ids: 'edit_history_post_ids',
  retweet_count: 'repost_count',
  tweet_count: 'post_count',
  tweets: 'posts',
};
const TWEET_KEY = new RegExp(`(?<=[{,]")(${Object.keys(POST_KEYS).join('|')})(?=":)`, 'g');

/** Without a selection, the line has every field that the simulator can make. */
export function streamLine(tweet: Tweet, selection?: Selection): string {
  const { data, users, tweets, media } = payload(tweet, selection);
  const rules = tweet.matched.map(({ listed }) => ({ id: listed.id, tag: listed.tag ?? '' }));
  const includes = includesOf(users, tweets, media);
  return `${JSON.stringify({ data, includes, matching_rules: rules })}\r\n`;
}

export function searchPage(
  found: readonly Tweet[],
  nextToken: string | undefined,
  selection: Selection,
  spelling: Spelling,
): string {
  const payloads = found.map((tweet) => payload(tweet, selection));
  const shared = (key: 'users' | 'tweets' | 'media'): Json[] => payloads.flatMap((one) => one[key]);
  const page = {
    data: unlessEmpty(payloads.map(({ data }) => data)),
    includes: includesOf(shared('users'), shared('tweets'), shared('media')),
    meta: {
      newest_id: found[0]?.id,
      oldest_id: found.at(-1)?.id,
      result_count: found.length,
      next_token: nextToken,
    },
  };
  const json = JSON.stringify(page);
  return spelling === 'post' ? json.replace(TWEET_KEY, (key) => POST_KEYS[key]!) : json;
}

function includesOf(users: Json[], tweets: Json[], media: Json[]): Json | undefined {
  if (users.length + tweets.length + media.length === 0) return undefined;
  const distinct = (items: Json[]): Json[] | undefined =>
    unlessEmpty([...new Map(items.map((item) => [item.id ?? item.media_key, item])).values()]);
  return { users: distinct(users), tweets: distinct(tweets), media: distinct(media) };
}

function payload({ id, sequence, postedAt, post, reference }: Tweet, asked?: Selection): Payload {
  const expands = (name: string): boolean => asked?.expansions.has(name) ?? true;
  const data = postObject(post, id, postedAt, reference?.type === 'retweeted');
  const usernames = expands('author_id') ? [post.author] : [];
  if (asked?.expansions.has('entities.mentions.username')) usernames.push(...post.mentions);
  const tweets: Json[] = [];
  if (reference) {
    const earlierAt = postedAt - HOUR;
    const earlierId = snowflake(earlierAt, sequence);
    const isReply = reference.type === 'replied_to';
    const withAuthor = expands('referenced_tweets.id.author_id');
    data.referenced_tweets = [{ type: reference.type, id: earlierId }];
    if (isReply) {
      data.conversation_id = earlierId;
      data.in_reply_to_user_id = userId(reference.post.author);
    }
    if (withAuthor || expands('referenced_tweets.id')) {
      tweets.push(postObject(reference.post, earlierId, earlierAt, false));
    }
    if (withAuthor || (isReply && expands('in_reply_to_user_id'))) {
      usernames.push(reference.post.author);
    }
  }
  const media = post.hasPhoto && expands('attachments.media_keys') ? [photo(id)] : [];
  return {
    data: only(asked?.tweet, data),
    users: usernames.map((name) => only(asked?.user, user(name))),
    tweets: tweets.map((tweet) => only(asked?.tweet, tweet)),
    media: media.map((item) => only(asked?.media, item)),
  };
}

function only(names: ReadonlySet<string> | undefined, object: Json): Json {
  if (!names) return object;
  const kept: Json = {};
  for (const name in object) if (names.has(name)) kept[name] = object[name];
  return kept;
}

function postObject(post: Post, id: string, postedAt: number, isRetweet: boolean): Json {
  const whole = textOf(post);
  const text = shorten(whole, isRetweet ? RETWEET_LENGTH : POST_LENGTH);
  const isLong = text !== whole && !isRetweet;
  return {
    id,
    text,
    author_id: userId(post.author),
    created_at: new Date(postedAt - (postedAt % 1000)).toISOString(),
    conversation_id: id,
    lang: post.lang,
    display_text_range: [0, codePoints(text)],
    edit_history_tweet_ids: [id],
    edit_controls: {
      edits_remaining: 5,
      is_edit_eligible: !isRetweet,
      editable_until: new Date(postedAt - (postedAt % 1000) + 30 * MINUTE).toISOString(),
    },
    entities: entities(post, text, true),
    note_tweet: isLong ? { text: whole, entities: entities(post, whole, false) } : undefined,
    attachments: post.hasPhoto ? { media_keys: [`3_${id}`] } : {},
    context_annotations: CONTEXT,
    geo: {},
    possibly_sensitive: false,
    reply_settings: 'everyone',
    public_metrics: {
      retweet_count: 0,
      reply_count: 0,
      like_count: 0,
      quote_count: 0,
      bookmark_count: 0,
      impression_count: 0,
    },
  };
}

const CONTEXT = [
  {
    domain: { id: '1', name: 'Synthetic topics', description: 'Subjects of simulated posts' },
    entity: {
      id: '1000000000000000001',
      name: 'Science',
      description: 'Studies and their results',
    },
  },
];

function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  // At a space, so that no character, link or hashtag is cut in two.
  return `${text.slice(0, text.lastIndexOf(' ', limit - 1))}…`;
}

function codePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);
}

/** Only what the text shows: a link that was cut off is not listed. */
function entities(post: Post, text: string, unwound: boolean): Json {
  const locate = (shown: string, fields: Json): Json[] => {
    const index = text.lastIndexOf(shown);
    if (index === -1) return [];
    const start = codePoints(text.slice(0, index));
    return [{ start, end: start + codePoints(shown), ...fields }];
  };
  const mention = (username: string): Json[] =>
    locate(`@${username}`, { username, id: userId(username) });
  return {
    hashtags: unlessEmpty(post.hashtags.flatMap((tag) => locate(`#${tag}`, { tag }))),
    cashtags: unlessEmpty(post.cashtags.flatMap((tag) => locate(`$${tag}`, { tag }))),
    mentions: unlessEmpty(post.mentions.flatMap(mention)),
    urls: unlessEmpty(post.links.flatMap((link) => locate(link.short, url(link, unwound)))),
  };
}

function url({ short, expanded }: Link, unwound: boolean): Json {
  return {
    url: short,
    expanded_url: expanded,
    display_url: `${expanded.slice('https://'.length, 34)}…`,
    ...(unwound && {
      status: 200,
      title: 'A synthetic article that was never written',
      description: 'The simulator made this link up. No page exists at this address.',
      unwound_url: expanded,
    }),
  };
}

function userId(username: string): string {
  let hash = 0;
  for (const letter of username) hash = (hash * 31 + letter.charCodeAt(0)) % 1e9;
  return `9000000000${1e8 + (hash % 9e8)}`;
}

function user(username: string): Json {
  const id = userId(username);
  const number = Number(id.slice(-4));
  return {
    id,
    username,
    name: `Synthetic Reader ${number}`,
    created_at: '2020-01-01T00:00:00.000Z',
    description: 'An account made up by the amba-twitter simulator. No person stands behind it.',
    location: 'Nowhere',
    url: `https://example.org/${username}`,
    profile_image_url: `https://example.org/profile_images/${id}/synthetic_normal.jpg`,
    protected: false,
    verified: false,
    verified_type: 'none',
    public_metrics: {
      followers_count: number * 3,
      following_count: number % 900,
      tweet_count: number * 7,
      listed_count: number % 40,
      like_count: number * 11,
    },
  };
}

function photo(id: string): Json {
  const url = `https://example.org/media/${id}.jpg`;
  return { media_key: `3_${id}`, type: 'photo', url, width: 1200, height: 675 };
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

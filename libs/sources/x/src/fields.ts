import type { XSettings } from './settings.ts';

export type Query = Record<string, string>;
type Fields = XSettings['fields'];

/** X sends none of these objects unless it is also asked to expand them. */
const EXPANSION_OF = {
  media: 'attachments.media_keys',
  place: 'geo.place_id',
  poll: 'attachments.poll_ids',
} as const;

/** Under the "post" names these are no longer fields, and come only with their expansions. */
const ONLY_EXPANDED = [
  'author_id',
  'in_reply_to_user_id',
  'referenced_posts',
  'edit_history_post_ids',
];
/** Under the "post" names these do not exist. */
const WITHDRAWN = [
  'affiliation',
  'most_recent_post_id',
  'pinned_post_id',
  'entities.note.mentions.username',
];

/** The query parameters that ask for the configured fields, under X's "tweet" names. */
export function fieldQuery({ tweet, user, expansions, ...attached }: Fields): Query {
  return toQuery({ 'tweet.fields': tweet, 'user.fields': user }, expansions, attached);
}

/** As much of the same as the "post" names can ask for. They have no nested expansions. */
export function postFieldQuery({ tweet, user, expansions, ...attached }: Fields): Query {
  const respell = (names: string[]): string[] =>
    names
      .map((name) => name.replace(/^referenced_tweets\..*/, 'referenced_tweets'))
      .map((name) => name.replace(/(?<!media_source)_tweet/, '_post'))
      .filter((name) => !WITHDRAWN.includes(name));
  const post = respell(tweet);
  const lists = {
    'post.fields': post.filter((name) => !ONLY_EXPANDED.includes(name)),
    'user.fields': respell(user),
  };
  const moved = post.filter((name) => ONLY_EXPANDED.includes(name));
  return toQuery(lists, [...respell(expansions), ...moved], attached);
}

function toQuery(
  lists: Record<string, string[]>,
  expansions: string[],
  attached: Pick<Fields, keyof typeof EXPANSION_OF>,
): Query {
  const all: Record<string, string[]> = { ...lists };
  const needed: string[] = [];
  for (const kind of ['media', 'place', 'poll'] as const) {
    all[`${kind}.fields`] = attached[kind];
    if (attached[kind].length > 0) needed.push(EXPANSION_OF[kind]);
  }
  return Object.fromEntries(
    Object.entries({ ...all, expansions: [...expansions, ...needed] })
      .filter(([, names]) => names.length > 0)
      .map(([parameter, names]) => [parameter, [...new Set(names)].join(',')]),
  );
}

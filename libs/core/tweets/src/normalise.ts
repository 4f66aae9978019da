import * as z from 'zod';
import { asObject, type JsonObject } from './json.ts';
import type { StreamMessage } from './records.ts';
import { sparseTweetSchema, type IncludedTweet, type Tweet } from './schema.ts';
import { respellIncludes, respellTweet } from './spelling.ts';

/** Amba's consumers index these without a check. */
export const DEFAULTS: readonly [key: string, value: string | null][] = [
  ['text', ''],
  ['source', ''],
  ['lang', 'und'],
  ['author_id', null],
  ['conversation_id', null],
];

let compiledSchema: typeof sparseTweetSchema | undefined;

/**
 * Turns a message's `data`, which must have an id, into a Tweet. In place: copying costs too much.
 * Each step returns how many `edits` it made. Adding the DEFAULTS is the one change that is no edit.
 */
export function normalise(message: StreamMessage): { tweet: Tweet; edits: number } {
  const { data } = message;
  data.includes = message.includes;
  data.matching_rules = message.matching_rules;
  let edits = respellTweet(data) + respellIncludes(asObject(data.includes)) + dropMisfits(data);

  for (const [key, value] of DEFAULTS) data[key] ??= value;
  const tweet = data as Tweet;
  edits += addMissingLists(tweet) + completeAuthor(tweet) + addLongPostLinks(tweet);
  for (const included of tweet.includes.tweets ?? []) edits += addLongPostLinks(included);
  return { tweet, edits };
}

/** Removes each value of the wrong type, such as a null link: it costs a field and not the tweet. */
function dropMisfits(data: JsonObject): number {
  compiledSchema ??= z.compile(sparseTweetSchema);
  if (z.validate(compiledSchema, data)) return 0;

  const issues = sparseTweetSchema.safeParse(data).error?.issues ?? [];
  const listsWithHoles = new Set<unknown[]>();
  for (const { path } of issues) {
    const owner = path.slice(0, -1).reduce((at, key) => at[key as string] as JsonObject, data);
    delete owner[path.at(-1) as string];
    if (Array.isArray(owner)) listsWithHoles.add(owner);
  }
  // forEach passes over holes.
  for (const list of listsWithHoles) list.splice(0).forEach((item) => list.push(item));
  return issues.length;
}

function addMissingLists(tweet: Partial<Tweet>): number {
  if (tweet.includes?.users && tweet.matching_rules) return 0;
  tweet.includes = { ...tweet.includes, users: tweet.includes?.users ?? [] };
  tweet.matching_rules ??= [];
  return 1;
}

function completeAuthor({ author_id, includes: { users } }: Tweet): number {
  const index = users.findIndex((user) => user.id === author_id);
  const author = users[index];
  if (!author) return 0;
  const { verified, public_metrics: metrics } = author;
  if (verified !== undefined && metrics?.followers_count !== undefined) return 0;
  // A copy, because the tweets of one page share their users.
  users[index] = {
    ...author,
    verified: verified ?? false,
    public_metrics: { ...metrics, followers_count: metrics?.followers_count ?? 0 },
  };
  return 1;
}

/** Amba looks for the paper only in `entities.urls`. */
function addLongPostLinks(tweet: IncludedTweet): number {
  const links = tweet.note_tweet?.entities?.urls;
  if (!links) return 0;
  const present = tweet.entities?.urls ?? [];
  const known = new Set(present.map((link) => link.expanded_url ?? link.url));
  const added = links.filter((link) => !known.has(link.expanded_url ?? link.url));
  if (added.length > 0) tweet.entities = { ...tweet.entities, urls: present.concat(added) };
  return added.length;
}

import * as z from 'zod';
import { asObject, type JsonObject } from './json.ts';
import { sparseTweetSchema, type IncludedTweet, type SparseTweet, type Tweet } from './schema.ts';
import { respellIncludes, respellTweet } from './spelling.ts';

let compiledSchema: typeof sparseTweetSchema | undefined;

/** Turns a message's `data`, which must have an id, into a Tweet. In place: copying costs too much. */
export function normalise(data: JsonObject, includes: unknown, matchingRules: unknown): Tweet {
  data.includes = includes;
  data.matching_rules = matchingRules;
  respellTweet(data);
  respellIncludes(asObject(includes));
  dropMisfits(data);

  const tweet = withDefaults(data);
  addLongPostLinks(tweet);
  tweet.includes.tweets?.forEach(addLongPostLinks);
  completeAuthor(tweet);
  return tweet;
}

/** Removes each value of the wrong type, such as a null link, so that it costs a field and not the tweet. */
function dropMisfits(data: JsonObject): asserts data is SparseTweet {
  compiledSchema ??= z.compile(sparseTweetSchema);
  if (z.validate(compiledSchema, data)) return;

  const listsWithHoles = new Set<unknown[]>();
  for (const { path } of sparseTweetSchema.safeParse(data).error?.issues ?? []) {
    const owner = path.slice(0, -1).reduce((at, key) => at[key as string] as JsonObject, data);
    delete owner[path.at(-1) as string];
    if (Array.isArray(owner)) listsWithHoles.add(owner);
  }
  for (const list of listsWithHoles) list.splice(0).forEach((item) => list.push(item));
}

/** Amba's consumers index these without a check. */
function withDefaults(tweet: SparseTweet): Tweet {
  tweet.text ??= '';
  tweet.source ??= '';
  tweet.lang ??= 'und';
  tweet.author_id ??= null;
  tweet.conversation_id ??= null;
  tweet.includes ??= {};
  tweet.includes.users ??= [];
  tweet.matching_rules ??= [];
  return tweet as Tweet;
}

function completeAuthor({ author_id, includes: { users } }: Tweet): void {
  const index = users.findIndex((user) => user.id === author_id);
  const author = users[index];
  if (!author) return;
  const { verified, public_metrics: metrics } = author;
  if (verified !== undefined && metrics?.followers_count !== undefined) return;
  // A copy, because the tweets of one page share their users.
  users[index] = {
    ...author,
    verified: verified ?? false,
    public_metrics: { ...metrics, followers_count: metrics?.followers_count ?? 0 },
  };
}

/** Amba looks for the paper only in `entities.urls`. */
function addLongPostLinks(tweet: IncludedTweet): void {
  const links = tweet.note_tweet?.entities?.urls;
  if (!links?.length) return;
  tweet.entities ??= {};
  const present = tweet.entities.urls ?? [];
  const known = new Set(present.map((link) => link.expanded_url ?? link.url));
  tweet.entities.urls = present.concat(
    links.filter((link) => !known.has(link.expanded_url ?? link.url)),
  );
}

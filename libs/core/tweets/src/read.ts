import * as z from 'zod';
import { describeError } from '@amba/common';
import { unitedLinks } from './entities.ts';
import { AS_SENT } from './helpers.ts';
import { changeEach, changeField, merged, parseJson, type JsonObject } from './json.ts';
import {
  ARCHIVE_RECORD,
  isStreamMessage,
  splitRecord,
  type Broken,
  type Noticed,
} from './records.ts';
import { sparseTweetSchema, tweetIdSchema } from './schema.ts';
import type { IncludedTweet, StreamMessage, Tweet } from './schema.ts';
import { respellIncludes, respellTweet } from './spelling.ts';

/** `dropped` names the fields that had a value of the wrong type. */
export type Reading = { kind: 'tweet'; tweet: Tweet; dropped?: string[] } | Noticed | Broken;
export interface ReceivedTweet {
  readonly tweet: Tweet;
  /** Absent if the tweet came in another shape than a stream message on one line. */
  readonly line?: Buffer;
  /** What an archive's record became, before any default was filled in. */
  readonly message?: StreamMessage;
  readonly receivedAt: number;
}
type JsonPieces = readonly (string | Buffer)[];

/** Amba's consumers index these without a check. */
const DEFAULTS = Object.entries({
  text: '',
  source: '',
  lang: 'und',
  author_id: null,
  conversation_id: null,
}).map(([key, value]) => ({ key, value, json: `,"${key}":${JSON.stringify(value)}` }));

const SENT_JSON = Symbol('the JSON that this very object was parsed from');
/** The end of the key `"includes"`. A search stops at each first byte, and quotes are everywhere. */
const INCLUDES_KEY = Buffer.from('cludes"');
const [OPEN, CLOSE] = [0x7b, 0x7d];

/** Reads one line of the v2 stream. Never throws. */
export function readLine(line: Buffer): Reading {
  try {
    const { value: record, exact } = parseJson(line);
    if (isStreamMessage(record)) return readMessage(record, exact);
    const split = splitRecord(record);
    if (split.kind !== 'messages') return split;
    return { kind: 'broken', reason: ARCHIVE_RECORD };
  } catch (error) {
    return { kind: 'broken', reason: describeError(error) };
  }
}

/** Given the exact `line` that it was parsed from, the event costs less. */
export function readMessage(message: StreamMessage, line?: Buffer): Exclude<Reading, Noticed> {
  if (!tweetIdSchema.validate(message.data.id)) {
    return { kind: 'broken', reason: 'the tweet has no id of 1 to 20 digits' };
  }
  const dropped: string[] = [];
  const tweet = normalise(asSent(message, line), dropped);
  return dropped.length > 0 ? { kind: 'tweet', tweet, dropped } : { kind: 'tweet', tweet };
}

export function lineOf({ line, message, tweet }: ReceivedTweet): Buffer {
  return line ?? (message ? Buffer.from(JSON.stringify(message)) : toLine(tweet));
}

/** The one-line stream message that `readLine` reads as this tweet. */
export function toLine(tweet: Tweet): Buffer {
  return Buffer.from(JSON.stringify(toMessage(tweet)));
}

export function toMessage({
  includes,
  matching_rules,
  ...data
}: Readonly<JsonObject>): StreamMessage {
  return { data, includes, matching_rules };
}

/**
 * The tweet's JSON in the bytes of its line, unless it has been changed. Serialising costs as much
 * as parsing, and most tweets leave as they came. The bytes cannot go stale: a tweet is read-only,
 * so a change makes a copy, and no copy inherits them.
 */
export function sentJson(tweet: Tweet): JsonPieces | undefined {
  return (tweet as { [SENT_JSON]?: JsonPieces })[SENT_JSON];
}

/** The one place that attaches bytes to a tweet. With its line at hand, the message is used up. */
function asSent(message: StreamMessage, line: Buffer | undefined): Readonly<JsonObject> {
  const data = line ? message.data : Object.assign({}, message.data);
  data.includes = message.includes;
  data.matching_rules = message.matching_rules;
  const defaults = addDefaults(data);
  const members = line && membersIn(line, message);
  // A property made this way is not enumerable, which keeps it out of every copy.
  if (members) Object.defineProperty(data, SENT_JSON, { value: [...members, `${defaults}}`] });
  return data;
}

/** Returns the added members as JSON, each after a comma. */
function addDefaults(data: JsonObject): string {
  let added = '';
  for (const { key, value, json } of DEFAULTS) {
    if (data[key] !== undefined) continue;
    data[key] = value;
    added += json;
  }
  return added;
}

/**
 * Cuts `{"data":{A},"includes":B,"matching_rules":C}` into `{A` and
 * `,"includes":B,"matching_rules":C`. Any other layout, or any doubt, gives nothing.
 */
function membersIn(line: Buffer, message: StreamMessage): Buffer[] | undefined {
  const [first, second, third, fourth] = Object.keys(message);
  const usualKeys = first === 'data' && second === 'includes' && third === 'matching_rules';
  if (!usualKeys || fourth !== undefined) return;
  const seam = line.indexOf(INCLUDES_KEY);
  if (seam === -1 || line.includes(INCLUDES_KEY, seam + 1)) return;

  const dataStart = line.indexOf(OPEN, line.indexOf(OPEN) + 1);
  const dataEnd = line.lastIndexOf(CLOSE, seam);
  return [line.subarray(dataStart, dataEnd), line.subarray(dataEnd + 1, line.lastIndexOf(CLOSE))];
}

/** Each step returns its argument if it has nothing to change, and otherwise a copy. */
function normalise(sent: Readonly<JsonObject>, dropped: string[]): Tweet {
  const respelt = changeField(respellTweet(sent), 'includes', respellIncludes);
  const tweet = withLongPostLinks(withAuthor(withLists(withoutMisfits(respelt, dropped))));
  return changeField(tweet, 'includes', (includes) =>
    changeField(includes, 'tweets', (tweets) =>
      changeEach<IncludedTweet>(tweets, withLongPostLinks),
    ),
  );
}

let compiledSchema: typeof sparseTweetSchema | undefined;

/** A value of the wrong type, such as a null link, costs a field and not the tweet. */
function withoutMisfits(data: Readonly<JsonObject>, dropped: string[]): Partial<Tweet> {
  compiledSchema ??= z.compile(sparseTweetSchema);
  if (z.validate(compiledSchema, data)) return data as Partial<Tweet>;

  const copy: JsonObject = structuredClone(data);
  const listsWithHoles = new Set<unknown[]>();
  for (const { path } of sparseTweetSchema.safeParse(copy).error?.issues ?? []) {
    const owner = path.slice(0, -1).reduce((at, key) => at[key as string] as JsonObject, copy);
    const key = path.at(-1) as string;
    if (owner[key] !== null)
      dropped.push(path.filter((name) => typeof name === 'string').join('.'));
    delete owner[key];
    if (Array.isArray(owner)) listsWithHoles.add(owner);
  }
  // forEach passes over holes.
  for (const list of listsWithHoles) list.splice(0).forEach((item) => list.push(item));
  addDefaults(copy);
  return copy;
}

function withLists(tweet: Partial<Tweet>): Tweet {
  const { includes, matching_rules = [] } = tweet;
  if (includes?.users && tweet.matching_rules) return tweet as Tweet;
  const users = includes?.users ?? [];
  return merged(tweet, { includes: merged(includes, { users }), matching_rules }) as Tweet;
}

/** Amba's discussion worker crashes without the author, so a missing one gets a stand-in. */
function withAuthor(tweet: Tweet): Tweet {
  const { author_id, includes } = tweet;
  const index = includes.users.findIndex((user) => user.id === author_id);
  const author = includes.users[index] ?? { id: author_id };
  const { username, verified, public_metrics: metrics } = author;
  if (![username, verified, metrics?.followers_count].includes(undefined)) return tweet;
  const users = [...includes.users];
  const completed = merged(author, {
    username: username ?? '',
    verified: verified ?? false,
    public_metrics: merged(metrics, { followers_count: metrics?.followers_count ?? 0 }),
  });
  users[index === -1 ? users.length : index] = completed;
  Object.defineProperty(completed, AS_SENT, { value: author });
  return merged(tweet, { includes: merged(includes, { users }) });
}

/** Amba looks for the paper only in `entities.urls`. */
function withLongPostLinks<T extends IncludedTweet>(tweet: T): T {
  const links = tweet.note_tweet?.entities?.urls;
  if (!links) return tweet;
  const present = tweet.entities?.urls ?? [];
  const urls = unitedLinks(present, links);
  return urls === present ? tweet : { ...tweet, entities: { ...tweet.entities, urls } };
}

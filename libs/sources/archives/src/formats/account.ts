import { dirname } from 'node:path';
import { asObject, asTyped, isObject, objectsIn, parseTime, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat, Reader } from './format.ts';
import { fromV1 } from './v1.ts';
import { itemsOf, readsAsRetweet, textOf, typedText } from './values.ts';

/** Each file is JavaScript that assigns JSON. Downloads from before 2019 call it Grailbird. */
export const ASSIGNMENT = /^\ufeff?(?:var +|window\.|(?=Grailbird\.))([\w.]+) *=/;
const WANTED =
  /^(YTD\.((community_)?tweets?|note_tweet|account)\.|__THAR_CONFIG|Grailbird\.data\.)/;
const NO_ACCOUNT = "the tweets have no author: put the download's account.js beside this file";
/** Enough of a text's start to tell the posts of one second apart. */
const TELLING_CHARACTERS = 40;

/** Likes, messages, deleted tweets and the like are not read at all. */
export function isWantedVariable(variable: string): boolean {
  return WANTED.test(variable);
}

interface Account {
  user?: JsonObject;
  /** The long posts, by the second of their creation. */
  readonly notes: Map<number, JsonObject[]>;
  warned?: boolean;
}

/** X's account download. The author and the long texts are in files that we read first. */
export function accountDownload(): ArchiveFormat {
  const accounts = new Map<string, Account>();
  let latest: Account | undefined;

  function accountOf({ file }: Reader): Account {
    const folder = dirname(file.name);
    // A large download comes as several zip files, and only the first has the account.
    const continued = /\.part[1-9]/.test(file.variable ?? '') ? latest : undefined;
    latest = accounts.get(folder) ?? continued ?? { notes: new Map() };
    accounts.set(folder, latest);
    return latest;
  }

  return {
    name: 'X account download',
    recognises: ({ tweet, noteTweet, account, archiveInfo, full_text }, { file }) =>
      (isObject(tweet) && 'full_text' in tweet && !tweet.user) ||
      (!!file.variable && !!(noteTweet ?? account ?? archiveInfo ?? full_text)),
    read(record, reader) {
      const account = accountOf(reader);
      const owner = record.account ?? record.userInfo;
      if (isObject(owner)) account.user = userOf(owner);
      else if (isObject(record.noteTweet)) remember(record.noteTweet, account);
      else readTweet(asObject(record.tweet ?? record), account, reader);
    },
  };
}

function userOf(owner: JsonObject): JsonObject {
  return {
    id_str: owner.accountId,
    screen_name: owner.username ?? owner.userName,
    name: owner.accountDisplayName ?? owner.displayName,
    created_at: owner.createdAt,
  };
}

function remember({ createdAt, core }: JsonObject, { notes }: Account): void {
  const second = secondOf(createdAt);
  if (!notes.has(second)) notes.set(second, []);
  notes.get(second)?.push(asObject(core));
}

function readTweet(status: JsonObject, account: Account, reader: Reader): void {
  if (!account.user && !account.warned) reader.problem(NO_ACCOUNT);
  account.warned = true;
  const edits = asObject(status.edit_info);
  status.user = account.user;
  status.is_retweet = readsAsRetweet(status.full_text);
  status.note_tweet = account.notes.size > 0 ? noteOf(status, account) : undefined;
  status.edit_history_tweet_ids = asObject(
    edits.initial ?? asObject(edits.edit).editControlInitial,
  ).editTweetIds;
  reader.tweet(fromV1(status));
}

/** A note has an id of its own. It is made just before its tweet, and a thread's share a second. */
function noteOf(status: JsonObject, { notes }: Account): JsonObject | undefined {
  const second = secondOf(status.created_at);
  const near = [second, second - 1, second + 1].flatMap((at) => notes.get(at) ?? []);
  if (near.length === 0) return undefined;
  const start = wordsOf(asTyped(textOf(status.full_text)));
  const note = near.find(({ text }) => {
    const whole = wordsOf(textOf(text));
    return whole === start || (start.length >= TELLING_CHARACTERS && whole.startsWith(start));
  });
  return note && { text: typedText(note.text), entities: entitiesOf(note) };
}

/** Without what differs between a note and its tweet: whom it answers, links, and the cut's mark. */
function wordsOf(text: string): string {
  return text.replace(/^(@\w+\s+)+|https?:\/\/\S+|[\s…]/g, '');
}

function secondOf(time: unknown): number {
  return Math.floor((parseTime(textOf(time)) ?? NaN) / 1000);
}

function entitiesOf({ urls, hashtags, cashtags, mentions }: JsonObject): JsonObject {
  const indicesOf = ({ fromIndex, toIndex }: JsonObject): unknown[] => [fromIndex, toIndex];
  const toTag = (tag: unknown): JsonObject =>
    isObject(tag) ? { text: tag.text, indices: indicesOf(tag) } : { text: tag };
  return {
    urls: objectsIn(urls).map((link) => ({
      url: link.shortUrl,
      expanded_url: link.expandedUrl,
      display_url: link.displayUrl,
      indices: indicesOf(link),
    })),
    hashtags: itemsOf(hashtags).map(toTag),
    symbols: itemsOf(cashtags).map(toTag),
    user_mentions: objectsIn(mentions).map((user) => ({
      screen_name: user.screenName,
      indices: indicesOf(user),
    })),
  };
}

import { hash } from 'node:crypto';
import { isoSeconds, type Pieces } from '@amba/common';
import { authorOf, includedTweet, includedUser } from './helpers.ts';
import { sentJson } from './read.ts';
import type { AmbaEvent, Frozen, Tweet, User } from './schema.ts';
import { createdAtIso } from './time.ts';

const URL_NAMESPACE = Buffer.from('6ba7b8119dad11d180b400c04fd430c8', 'hex');
const AFTER_DATA = '},"obj":{"pid":null}}';

/** The amba-event as JSON: text, or pieces that hold no line break of any kind. */
export function eventJson(tweet: Tweet, receivedAt: number): Pieces {
  const before = beforeData(tweet, receivedAt);
  const json = sentJson(tweet);
  return json ? [before, ...json, AFTER_DATA] : before + JSON.stringify(tweet) + AFTER_DATA;
}

export function toAmbaEvent(tweet: Tweet, receivedAt: number): Frozen<AmbaEvent> {
  const event = JSON.parse(`${beforeData(tweet, receivedAt)}null${AFTER_DATA}`) as AmbaEvent;
  return { ...event, subj: { ...event.subj, data: tweet } };
}

/** Written as text, since most of it never changes. A tweet's own id is digits, and needs no escape. */
function beforeData(tweet: Tweet, receivedAt: number): string {
  const { id } = tweet;
  const url = tweetUrl(id);
  const postedAt = createdAtIso(tweet);
  const originalId = tweet.referenced_tweets?.[0]?.id;
  const originalAuthorId = includedTweet(tweet, originalId)?.author_id;
  const author = userUrl(tweet.author_id, authorOf(tweet));
  const originalAuthor = userUrl(originalAuthorId, includedUser(tweet, originalAuthorId));
  return (
    `{"id":"${uuidOfUrl(url)}","subj_id":"${id}","obj_id":null,` +
    `"occurred_at":"${postedAt}","timestamp":"${timestampOf(receivedAt)}",` +
    `"source_id":"twitter","relation_type":"discusses","state":"unlinked",` +
    `"subj":{"pid":"${url}","url":"${url}","title":"Tweet ${id}","issued":"${postedAt}",` +
    `"author":{"url":${JSON.stringify(author)}},` +
    `"original-tweet-url":${JSON.stringify(originalId ? tweetUrl(originalId) : null)},` +
    `"original-tweet-author":${JSON.stringify(originalAuthor)},` +
    `"alternative-id":"${id}","data":`
  );
}

let latest = { at: NaN, text: '' };

/** Tweets come in runs that were received together, and formatting a date is slow. */
function timestampOf(at: number): string {
  if (at !== latest.at) latest = { at, text: isoSeconds(at) };
  return latest.text;
}

function tweetUrl(id: string): string {
  return `twitter://status?id=${id}`;
}

function userUrl(id: string | null | undefined, user: User | undefined): string | null {
  if (user?.username) return `twitter://user?screen_name=${user.username}`;
  return id ? `twitter://user?id=${id}` : null;
}

/** UUID version 5 (RFC 9562) in the URL namespace, for a fraction of the uuid package's time. */
function uuidOfUrl(url: string): string {
  const hex = hash('sha1', Buffer.concat([URL_NAMESPACE, Buffer.from(url)]));
  const variant = '89ab'.charAt(parseInt(hex.charAt(16), 16) % 4);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-5${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

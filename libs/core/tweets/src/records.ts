import { unflatten } from './flattened.ts';
import { isObject, objectsIn, type JsonObject } from './json.ts';
import { isTweetData, noticeOf, type Notice } from './notices.ts';
import { splitPage } from './pages.ts';
import type { StreamMessage } from './schema.ts';
import { fromV1 } from './v1.ts';

export type Noticed = { kind: 'notice'; notice: Notice };
export type Broken = { kind: 'broken'; reason: string };
export type Split = { kind: 'messages'; messages: StreamMessage[] } | Noticed | Broken;

/**
 * Cuts any archive record into stream messages, each with only its own includes.
 * The messages reuse the record's objects, so the record is used up.
 */
export function splitRecord(record: unknown): Split {
  if (!isObject(record)) return { kind: 'broken', reason: 'not a JSON object' };
  const messages = messagesOf(record);
  if (messages.length === 0) return { kind: 'notice', notice: noticeOf(record) };
  return { kind: 'messages', messages };
}

export function isStreamMessage(record: unknown): record is StreamMessage {
  return isObject(record) && isTweetData(record.data);
}

function messagesOf(record: JsonObject): StreamMessage[] {
  if (isStreamMessage(record)) return [record];
  if (Array.isArray(record.data)) {
    const tweets = objectsIn(record.data).filter(isTweetData);
    return splitPage(tweets, record.includes, record.matching_rules);
  }
  if (Array.isArray(record.statuses)) return objectsIn(record.statuses).map(fromV1);
  if (isV1Tweet(record)) return [fromV1(record)];
  if (isBareTweet(record)) return unflatten(record);
  return [];
}

function isV1Tweet(record: JsonObject): boolean {
  const hasText = 'text' in record || 'full_text' in record;
  return hasText && ('id_str' in record || ('id' in record && isObject(record.user)));
}

function isBareTweet(record: JsonObject): boolean {
  return 'id' in record && ('text' in record || 'author_id' in record) && isTweetData(record);
}

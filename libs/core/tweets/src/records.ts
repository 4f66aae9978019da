import { isObject, objectsIn } from './json.ts';
import { isTweetData, noticeOf, type Notice } from './notices.ts';
import { splitPage } from './pages.ts';
import type { StreamMessage } from './schema.ts';

export type Noticed = { kind: 'notice'; notice: Notice };
export type Broken = { kind: 'broken'; reason: string };
export type Split = { kind: 'messages'; messages: StreamMessage[] } | Noticed | Broken;

export const ARCHIVE_RECORD = 'an archive record, not a stream message: use "import"';

/** Cuts an answer of X's API into stream messages, each with only its own includes. */
export function splitRecord(record: unknown): Split {
  if (!isObject(record)) return { kind: 'broken', reason: 'not a JSON object' };
  if (isStreamMessage(record)) return { kind: 'messages', messages: [record] };
  const tweets = objectsIn(record.data).filter(isTweetData);
  if (tweets.length > 0) {
    return {
      kind: 'messages',
      messages: splitPage(tweets, record.includes, record.matching_rules),
    };
  }
  const holdsTweets = 'text' in record || 'full_text' in record || 'statuses' in record;
  if (holdsTweets) return { kind: 'broken', reason: ARCHIVE_RECORD };
  return { kind: 'notice', notice: noticeOf(record) };
}

export function isStreamMessage(record: unknown): record is StreamMessage {
  return isObject(record) && isTweetData(record.data);
}

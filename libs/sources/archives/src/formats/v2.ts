import { isTweetField } from '@amba/formats';
import { isTweetData, objectsIn, splitPage } from '@amba/tweets';
import type { JsonObject, StreamMessage } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';

/** Only version 2 has these. Without one, a record with other fields is another tool's. */
const MARKS = ['author_id', 'edit_history_tweet_ids', 'edit_history_post_ids', '__twarc'];

export function isV2Tweet(data: unknown): data is JsonObject {
  if (!isTweetData(data)) return false;
  if ('text' in data && MARKS.some((key) => key in data)) return true;
  return Object.keys(data).every(isTweetField);
}

/** With its includes or rules, a message is X's own whatever fields X has added to its tweet. */
function holdsTweet(record: JsonObject, data: unknown): data is JsonObject {
  return record.includes || record.matching_rules ? isTweetData(data) : isV2Tweet(data);
}

export const v2Stream: ArchiveFormat = {
  name: 'v2 stream',
  recognises: (record) => holdsTweet(record, record.data),
  read: (record, reader) => reader.tweet(record as unknown as StreamMessage),
};

export const v2Pages: ArchiveFormat = {
  name: 'v2 pages',
  recognises: (record) => objectsIn(record.data).some((data) => holdsTweet(record, data)),
  read({ data, includes, matching_rules }, reader) {
    const tweets = objectsIn(data);
    for (const other of tweets) if (!isTweetData(other)) reader.unknown(other);
    for (const message of splitPage(tweets.filter(isTweetData), includes, matching_rules)) {
      reader.tweet(message);
    }
  },
};

import { describeError } from '@amba/common';
import { parseJson } from './json.ts';
import { spliceTweetJson, type ReadTweet } from './event-json.ts';
import { normalise } from './normalise.ts';
import {
  isStreamMessage,
  splitRecord,
  type Broken,
  type Noticed,
  type StreamMessage,
} from './records.ts';
import { tweetIdSchema, type Tweet } from './schema.ts';

export type Reading = ({ kind: 'tweet' } & ReadTweet) | Noticed | Broken;

/** Reads one line of the v2 stream. Never throws. */
export function readLine(line: Buffer): Reading {
  try {
    const { value: record, exact } = parseJson(line);
    if (isStreamMessage(record)) return readMessage(record, exact);
    const split = splitRecord(record);
    if (split.kind !== 'messages') return split;
    return { kind: 'broken', reason: 'an archive record, not a stream message: use "import"' };
  } catch (error) {
    return { kind: 'broken', reason: describeError(error) };
  }
}

/**
 * The message's `data` becomes the tweet, so the message is used up.
 * Given the exact `line` that it was parsed from, `eventJson` is spared most of its work.
 */
export function readMessage(message: StreamMessage, line?: Buffer): Exclude<Reading, Noticed> {
  if (!tweetIdSchema.validate(message.data.id)) {
    return { kind: 'broken', reason: 'the tweet has no id of 1 to 20 digits' };
  }
  const json = line && spliceTweetJson(message, line);
  const { tweet, edits } = normalise(message);
  return { kind: 'tweet', tweet, json: edits === 0 ? json : undefined };
}

/** The one-line stream message that `readLine` reads as this tweet. */
export function toLine({ includes, matching_rules, ...data }: Tweet): Buffer {
  return Buffer.from(JSON.stringify({ data, includes, matching_rules }));
}

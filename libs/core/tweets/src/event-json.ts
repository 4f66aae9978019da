import type { Pieces } from '@amba/common';
import { toAmbaEvent } from './event.ts';
import { DEFAULTS } from './normalise.ts';
import type { StreamMessage } from './records.ts';
import type { Tweet } from './schema.ts';

// Serialising a tweet costs as much as parsing it, yet most tweets leave as they came.
// For those we reuse the bytes of their line.

export type TweetJson = readonly (string | Buffer)[];

export interface ReadTweet {
  readonly tweet: Tweet;
  /** The tweet's JSON as it was read, where that could be had for free. */
  readonly json?: TweetJson;
}

/** The end of the key `"includes"`. A search stops at each first byte, and quotes are everywhere. */
const INCLUDES_KEY = Buffer.from('cludes"');
const DATA_PLACEHOLDER = '"data":0';
const [OPEN, CLOSE] = [0x7b, 0x7d];

/** The amba-event as JSON: text, or pieces that hold no line break of any kind. */
export function eventJson({ tweet, json }: ReadTweet, receivedAt: number): Pieces {
  const event = toAmbaEvent(tweet, receivedAt);
  if (!json) return JSON.stringify(event);

  (event.subj as { data: unknown }).data = 0;
  const shell = JSON.stringify(event);
  const end = shell.lastIndexOf(DATA_PLACEHOLDER) + DATA_PLACEHOLDER.length;
  return [shell.slice(0, end - 1), ...json, shell.slice(end)];
}

/**
 * Turns `{"data":{A},"includes":B,"matching_rules":C}` into `{A,"includes":B,"matching_rules":C}`
 * with the missing defaults at its end. Any other layout, or any doubt, gives nothing.
 */
export function spliceTweetJson(message: StreamMessage, line: Buffer): TweetJson | undefined {
  const [first, second, third, fourth] = Object.keys(message);
  const usualKeys = first === 'data' && second === 'includes' && third === 'matching_rules';
  if (!usualKeys || fourth !== undefined) return;
  const seam = line.indexOf(INCLUDES_KEY);
  if (seam === -1 || line.includes(INCLUDES_KEY, seam + 1)) return;

  const dataStart = line.indexOf(OPEN, line.indexOf(OPEN) + 1);
  const dataEnd = line.lastIndexOf(CLOSE, seam);
  let defaults = '';
  for (const [key, value] of DEFAULTS) {
    if (!(key in message.data)) defaults += `,"${key}":${JSON.stringify(value)}`;
  }
  // The second piece starts just after the data's closing brace, and so with a comma.
  const rest = line.subarray(dataEnd + 1, line.lastIndexOf(CLOSE));
  return [line.subarray(dataStart, dataEnd), rest, `${defaults}}`];
}

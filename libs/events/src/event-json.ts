import { toAmbaEvent } from './event.ts';
import { DEFAULTS } from './normalise.ts';
import type { StreamMessage } from './records.ts';
import type { Tweet } from './schema.ts';

// Serialising a tweet costs as much as parsing it, yet most tweets leave as they came.
// For those we reuse the text of their line.

const INCLUDES_KEY = '"includes"';
const DATA_PLACEHOLDER = '"data":0';

const knownJson = new WeakMap<Tweet, string>();

/** The amba-event as one line of JSON, for a tweet that has not been changed since it was read. */
export function eventJson(tweet: Tweet, receivedAt: number): string {
  const event = toAmbaEvent(tweet, receivedAt);
  const data = knownJson.get(tweet);
  if (data === undefined) return JSON.stringify(event);

  Object.assign(event.subj, { data: 0 });
  const shell = JSON.stringify(event);
  const at = shell.lastIndexOf(DATA_PLACEHOLDER);
  return `${shell.slice(0, at)}"data":${data}${shell.slice(at + DATA_PLACEHOLDER.length)}`;
}

export function rememberJson(tweet: Tweet, json: string): void {
  knownJson.set(tweet, json);
}

/**
 * Turns `{"data":{A},"includes":B,"matching_rules":C}` into `{A,"includes":B,"matching_rules":C}`
 * with the missing defaults at its end. Any other layout, or any doubt, gives nothing.
 */
export function spliceTweetJson(message: StreamMessage, text: string): string | undefined {
  const [first, second, third, fourth] = Object.keys(message);
  const usualKeys = first === 'data' && second === 'includes' && third === 'matching_rules';
  if (!usualKeys || fourth !== undefined || text.includes('\n') || text.includes('\r')) return;
  const seam = text.indexOf(INCLUDES_KEY);
  if (seam === -1 || text.includes(INCLUDES_KEY, seam + 1)) return;

  const dataStart = text.indexOf('{', text.indexOf('{') + 1);
  const dataEnd = text.lastIndexOf('}', seam);
  let json = `${text.slice(dataStart, dataEnd)},${text.slice(seam, text.lastIndexOf('}'))}`;
  for (const [key, value] of DEFAULTS) {
    if (!(key in message.data)) json += `,"${key}":${JSON.stringify(value)}`;
  }
  return `${json}}`;
}

import type { Tweet } from './schema.ts';

/** A tweet id holds the milliseconds since this instant, above its lowest 22 bits. */
const ID_EPOCH = 1288834974657;
/** Ids were counted up to about 30 billion before they began to hold a time. */
const DIGITS_BEFORE_2010 = 11;
const END_OF_YEAR_9999 = 253402300800000;

/** The start of 1970. It sorts first, and nobody takes it for the date of a tweet. */
export const UNKNOWN_TIME = 0;

/** X's own form. It stops at day 28 so that whatever matches is a real date. */
const CANONICAL =
  /^2\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3])(:[0-5]\d){2}\.\d{3}Z$/;
const ISO = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$/;
const VERSION_1 = /^\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$/;

/** Reads only times that name their zone: Date.parse takes others as local, and nonsense as 2001. */
export function parseTime(text: string): number | undefined {
  const at = ISO.test(text) || VERSION_1.test(text) ? Date.parse(text) : NaN;
  return at >= 0 && at < END_OF_YEAR_9999 ? at : undefined;
}

/** The time in a tweet's id, in milliseconds. Ids from before November 2010 hold none. */
export function timeInId(id: string): number | undefined {
  return id.length > DIGITS_BEFORE_2010 ? Number(BigInt(id) >> 22n) + ID_EPOCH : undefined;
}

/** When the tweet was posted: its `created_at`, or else the time in its id, or else UNKNOWN_TIME. */
export function createdAt({ id, created_at = '' }: Tweet): number {
  return parseTime(created_at) ?? timeInId(id) ?? UNKNOWN_TIME;
}

/** The time as X's version 2 writes it. Most already are, and formatting a date is slow. */
export function isoTime(text: string): string | undefined {
  if (CANONICAL.test(text)) return text;
  const at = parseTime(text);
  return at === undefined ? undefined : isoOf(at);
}

/** What `toISOString` gives for the years 1970 to 9999, in a third of its time. */
export function isoOf(at: number): string {
  const date = new Date(at);
  const day = `${date.getUTCFullYear()}-${padded(date.getUTCMonth() + 1)}-${padded(date.getUTCDate())}`;
  const time = `${padded(date.getUTCHours())}:${padded(date.getUTCMinutes())}:${padded(date.getUTCSeconds())}`;
  return `${day}T${time}.${String(date.getUTCMilliseconds()).padStart(3, '0')}Z`;
}

function padded(count: number): string {
  return count < 10 ? `0${count}` : `${count}`;
}

export function createdAtIso(tweet: Tweet): string {
  return isoTime(tweet.created_at ?? '') ?? isoOf(createdAt(tweet));
}

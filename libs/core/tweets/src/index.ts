export { toAmbaEvent } from './event.ts';
export { eventJson, type ReadTweet } from './event-json.ts';
export { parseJson, type Parsed } from './json.ts';
export type { Notice } from './notices.ts';
export * from './public.ts';
export { readLine, readMessage, toLine, type Reading } from './read.ts';
export { splitRecord } from './records.ts';
export { createdAt } from './time.ts';

export { eventJson, toAmbaEvent } from './event.ts';
export { authorOf, fullText, linksOf } from './helpers.ts';
export { parseJson, type Parsed } from './json.ts';
export type { Notice } from './notices.ts';
export { lineOf, readLine, readMessage, toLine, type Reading, type ReceivedTweet } from './read.ts';
export { splitRecord } from './records.ts';
export { ambaEventSchema, type AmbaEvent, type Transformer, type Tweet } from './schema.ts';
export { createdAt } from './time.ts';

export { entitiesOf, hashtagsOf, linksOf, mentionsOf } from './entities.ts';
export { eventJson, toAmbaEvent } from './event.ts';
export { HASHTAG, HASHTAGS_IN_TEXT } from './hashtags.ts';
export { asTyped, authorOf, fullText, sentAuthorOf } from './helpers.ts';
export { asObject, isObject, objectsIn, parseJson, type JsonObject } from './json.ts';
export { isTweetData, noticeOf, type Notice } from './notices.ts';
export { mentionsIn, splitPage } from './pages.ts';
export {
  lineOf,
  readLine,
  readMessage,
  toLine,
  toMessage,
  type Reading,
  type ReceivedTweet,
} from './read.ts';
export { splitRecord } from './records.ts';
export { ambaEventSchema } from './schema.ts';
export type { AmbaEvent, StreamMessage, Transformer, Tweet } from './schema.ts';
export { respellIncludes, respellTweet } from './spelling.ts';
export { createdAt, isoOf, isoTime, parseTime, timeInId, UNKNOWN_TIME } from './time.ts';
export * from './references.ts';

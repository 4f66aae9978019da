import { isObject, splitPage, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat, Reader } from './format.ts';
import { isV2Tweet } from './v2.ts';

/** A page has at most 500 tweets, so no later includes can belong to more than these. */
const MAX_WAITING = 500;
const INCLUDES = ['users', 'tweets', 'posts', 'media', 'polls', 'places', 'errors'];

/**
 * Version 2 tweets whose includes are a record of their own. searchtweets writes that after the
 * page's tweets, and then its `meta`. academictwitteR writes it to a file that we read before them.
 */
export function bareTweets(): ArchiveFormat {
  const waiting: JsonObject[] = [];
  let latest: { includes: JsonObject; file: string } | undefined;

  function flush(reader: Reader): void {
    if (waiting.length === 0) return;
    const tweets = waiting.splice(0);
    const tool = latest?.file === reader.file.name ? 'searchtweets' : 'academictwitteR';
    splitPage(tweets, latest?.includes, undefined).forEach((message) => {
      const { includes = message.includes, matching_rules, ...data } = message.data;
      reader.tweet({ data, includes, matching_rules }, { format: latest ? tool : 'v2 tweets' });
    });
  }

  function isIncludes(record: JsonObject): boolean {
    const mayBeIncludes = 'users' in record || (waiting.length > 0 && !('errors' in record));
    const keys = mayBeIncludes ? Object.keys(record) : [];
    return keys.length > 0 && keys.every((key) => INCLUDES.includes(key));
  }

  const isMeta = (record: JsonObject): boolean => 'result_count' in record && !('id' in record);
  return {
    name: 'v2 tweets',
    recognises: (record) =>
      ('text' in record && isV2Tweet(record)) || isIncludes(record) || isMeta(record),
    read(record, reader) {
      removeEmptyObjects(record);
      if ('text' in record) {
        if (waiting.length >= MAX_WAITING) flush(reader);
        waiting.push(record);
      } else {
        if (!isMeta(record)) latest = { includes: record, file: reader.file.name };
        flush(reader);
      }
    },
    flush,
  };
}

/** R writes `{}` for a list or an object that is absent. */
function removeEmptyObjects(parent: JsonObject): boolean {
  let isEmpty = true;
  for (const key in parent) {
    const value = parent[key];
    if (Array.isArray(value))
      for (const item of value) if (isObject(item)) removeEmptyObjects(item);
    if (isObject(value) && removeEmptyObjects(value)) delete parent[key];
    else isEmpty = false;
  }
  return isEmpty;
}

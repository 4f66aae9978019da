import { asObject, isObject, objectsIn, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';

/** A hit, or a response with many. `_id` need not be the tweet's. */
export const elasticsearch: ArchiveFormat = {
  name: 'Elasticsearch',
  recognises: ({ _source, hits }) =>
    isObject(_source) || (isObject(hits) && Array.isArray(hits.hits)),
  read(record, reader) {
    for (const hit of record._source ? [record] : objectsIn(asObject(record.hits).hits)) {
      if (isObject(hit._source)) reader.record(hit._source);
      else reader.unknown(hit);
    }
  },
};

const WRAPPING_KEYS = ['statuses', 'results', 'tweets', 'data', 'tweet'];

function wrapped(record: JsonObject): JsonObject[] | undefined {
  return WRAPPING_KEYS.map((key) => objectsIn(record[key] ? [record[key]].flat() : undefined)).find(
    (items) => items.some(hasText),
  );
}

function hasText(item: JsonObject): boolean {
  return ('text' in item || 'full_text' in item || 'rawContent' in item) && !('event_type' in item);
}

/** A search response of version 1.1, or another tool's list of tweets under a usual name. */
export const wrappers: ArchiveFormat = {
  name: 'list',
  isWrapper: true,
  recognises: (record) => wrapped(record) !== undefined,
  read: (record, reader) => wrapped(record)?.forEach((item) => reader.record(item)),
};

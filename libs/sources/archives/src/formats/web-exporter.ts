import { isObject, objectsIn, type JsonObject } from '@amba/tweets';
import { statusOf } from './flat.ts';
import type { ArchiveFormat } from './format.ts';
import { readResult } from './graphql.ts';
import { fromV1 } from './v1.ts';
import { idOf, jsonOf } from './values.ts';

const COLUMNS = ['screen_name', 'full_text', 'views_count'];

/** twitter-web-exporter's JSON or CSV: a flat record, and on request the whole GraphQL tweet. */
export const webExporter: ArchiveFormat = {
  name: 'twitter-web-exporter',
  recognises: (record) => COLUMNS.every((name) => name in record),
  recognisesHeader: (columns) => COLUMNS.every((name) => columns.includes(name)),
  read(record, reader) {
    const metadata = jsonOf(record.metadata);
    if (isObject(metadata) && metadata.rest_id) return readResult(metadata, reader);
    const status = statusOf(record);
    status.in_reply_to_status_id_str = idOf(record.in_reply_to);
    status.retweeted_status_id_str = idOf(record.retweeted_status);
    status.is_retweet = false;
    status.quoted_status_id_str = idOf(record.quoted_status);
    status.view_count = record.views_count === 'null' ? undefined : record.views_count;
    status.extended_entities = { media: objectsIn(jsonOf(record.media)).map(mediaOf) };
    reader.tweet(fromV1(status));
  },
};

function mediaOf({ type, original, thumbnail, ext_alt_text }: JsonObject): JsonObject {
  if (type === 'photo') return { type, media_url_https: original, ext_alt_text };
  const video_info = original ? { variants: [{ url: original }] } : undefined;
  return { type, media_url_https: thumbnail, video_info, ext_alt_text };
}

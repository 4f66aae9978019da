import { isObject, isoOf, isoTime, timeInId, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { fromV1 } from './v1.ts';
import {
  entitiesIn,
  flagOf,
  ID_NAMES,
  idInAddress,
  idOf,
  mixedText,
  readsAsRetweet,
  textOf,
} from './values.ts';

const TEXTS = ['full_text', 'text'];

function hasFields(has: (name: string) => boolean): boolean {
  return has('screen_name') && ID_NAMES.some(has) && TEXTS.some(has);
}

/** Published data sets: some of version 1.1's fields, with the author's name among them. */
export const flatRecords: ArchiveFormat = {
  name: 'flat records',
  recognises: (record) => hasFields((name) => name in record) && !isObject(record.user),
  recognisesHeader: (columns) => hasFields((name) => columns.includes(name)),
  read: (record, reader) => reader.tweet(fromV1(statusOf(record))),
};

export function statusOf(record: JsonObject): JsonObject {
  const id = idOf(record[ID_NAMES.find((name) => record[name] != null) ?? 'id']);
  const text = postedText(record);
  const isRetweet = readsAsRetweet(text);
  // A retweet's link names its original.
  const linkedId = isRetweet ? idInAddress(record.link) : undefined;
  return {
    id_str: id,
    full_text: text,
    created_at: timeOf(record.created_at ?? record.time, textOf(id)),
    user: {
      id_str: idOf(record.user_id_str ?? record.user_id),
      screen_name: record.screen_name,
      name: record.name,
      profile_image_url_https: record.profile_image_url,
      verified: flagOf(record.verified),
      followers_count: record.followers_count,
    },
    in_reply_to_status_id_str: idOf(
      record.in_reply_to_status_id_str ?? record.in_reply_to_status_id ?? record.reply_to_status_id,
    ),
    in_reply_to_user_id_str: idOf(
      record.in_reply_to_user_id_str ?? record.in_reply_to_user_id ?? record.reply_to_user_id,
    ),
    in_reply_to_screen_name: nameOf(record.in_reply_to_screen_name ?? record.reply_to_screen_name),
    retweeted_status: record.retweeted_status,
    retweeted_status_id_str:
      idOf(
        record.retweeted_status_id_str ?? record.retweeted_status_id ?? record.retweet_status_id,
      ) ?? (linkedId === id ? undefined : linkedId),
    is_retweet: (isRetweet && linkedId !== id) || flagOf(record.is_retweet) === true,
    quoted_status_id_str: idOf(record.quoted_status_id_str ?? record.quoted_status_id),
    quoted_status: record.quoted_status,
    entities: isObject(record.entities) ? record.entities : entitiesIn(text),
    lang: record.lang,
    source: record.source,
    retweet_count: record.retweet_count,
    reply_count: record.reply_count,
    favorite_count: record.favorite_count,
    quote_count: record.quote_count,
    bookmark_count: record.bookmark_count,
  };
}

/** rtweet gives a retweet the text of its original, without "RT @name: ". */
function postedText(record: JsonObject): unknown {
  const text = mixedText(record.full_text ?? record.text);
  const name = textOf(nameOf(record.retweet_screen_name));
  return name && !readsAsRetweet(text) ? `RT @${name}: ${textOf(text)}` : text;
}

/** R writes NA for an empty cell. */
function nameOf(name: unknown): unknown {
  return name === 'NA' ? undefined : name;
}

/** A time in a format of the user's choice, or without a zone, is the second that the id holds. */
function timeOf(time: unknown, id: string): string | undefined {
  const given = isoTime(textOf(time));
  if (given || !/^\d{1,20}$/.test(id)) return given;
  const at = timeInId(id);
  return at === undefined ? undefined : isoOf(at - (at % 1000));
}

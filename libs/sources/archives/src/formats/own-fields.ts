import { isField, isTweetField } from '@amba/formats';
import { asObject, asTyped, isObject, objectsIn, parseTime, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { asList, entitiesOf, nested } from './paths.ts';
import { authorIdOf, idOf, itemsOf, mixedText, textOf } from './values.ts';

const CONTENTS = ['text', 'full_text', 'author_username', 'author_id', 'links'];
const OF_MESSAGE = ['includes', 'matching_rules'];
const REFERENCES = [
  { type: 'retweeted', kind: 'retweet', column: 'retweeted_username' },
  { type: 'quoted', kind: 'quote', column: 'quoted_username' },
  { type: 'replied_to', kind: 'reply', column: 'in_reply_to_username' },
];

/** What our `csv` and `jsonl` formats write, if it has an id and more than a list of ids has. */
export const ownFields: ArchiveFormat = {
  name: 'amba-twitter fields',
  recognises(record) {
    if ('__twarc' in record || !('id' in record)) return false;
    const names = Object.keys(record);
    // Without a field of our own it is a tweet of version 2, plain or flattened.
    return (
      names.some((name) => name !== 'author' && !isTweetField(name) && isField(name)) &&
      areOurs(names)
    );
  },
  recognisesHeader: (columns) => areOurs(columns.filter(Boolean)),
  read(record, reader) {
    const row = nested(record, withoutFormulaGuard);
    if (row.author !== undefined && !isObject(row.author)) return reader.unknown(record);
    const data = dataOf(row);
    const includes = asObject(row.includes);
    const users = itemsOf(asList(includes.users));
    const author = authorOf(row);
    if (author) data.author_id ??= author.id;
    restoreMediaAndPlace(row, data, includes);
    includes.users = author && users.length === 0 ? [author] : users;
    reader.tweet(
      {
        data,
        includes,
        matching_rules:
          asList(row.matching_rules) ?? itemsOf(row.tags, ' ').map((tag) => ({ tag })),
      },
      { receivedAt: parseTime(textOf(row.received_at)) },
    );
  },
};

/** Columns that the user has added do no harm once the text and the author are certain. */
function areOurs(names: string[]): boolean {
  const hasTweet = names.includes('id') && CONTENTS.some((name) => names.includes(name));
  const hasText = names.includes('text') || names.includes('full_text');
  return hasTweet && ((hasText && names.includes('author_username')) || names.every(isField));
}

/** Our CSV puts a `'` before text that a spreadsheet would take for a formula. */
function withoutFormulaGuard(cell: string): string {
  return cell.replace(/^'(?=\s*[-=+@＝＋－＠]|[\t\r])/, '');
}

function dataOf(row: JsonObject): JsonObject {
  const data: JsonObject = {};
  const inner = asObject(row.data);
  for (const key in inner) if (!OF_MESSAGE.includes(key)) data[key] = inner[key];
  for (const key in row) if (isTweetField(key) && !OF_MESSAGE.includes(key)) data[key] = row[key];

  const whole = mixedText(row.full_text);
  data.id = idOf(row.id);
  data.text ??= whole;
  if (whole && whole !== data.text && asTyped(textOf(whole)) !== asTyped(textOf(data.text)))
    data.note_tweet ??= { text: whole };
  const references = referencesOf(row, objectsIn(asList(data.referenced_tweets)));
  if (references.length > 0) data.referenced_tweets = references;

  const entities = asObject(data.entities);
  for (const [name, words] of [
    ['urls', row.links],
    ['hashtags', row.hashtags],
    ['mentions', row.mentions],
  ] as const) {
    if (words)
      entities[name] ??= itemsOf(
        typeof words === 'string' ? withoutFormulaGuard(words) : words,
        ' ',
      );
  }
  if (Object.keys(entities).length > 0) data.entities = entitiesOf(entities);
  return data;
}

/** A table may have only a tweet's kind and the names of those whom it refers to. */
function referencesOf(row: JsonObject, references: JsonObject[]): JsonObject[] {
  for (const { type, kind, column } of REFERENCES) {
    const username = row[column] || undefined;
    if (!username && row.kind !== kind) continue;
    const given = references.find((reference) => reference.type === type);
    // An original may address a user without answering any tweet.
    if (!given && row.kind === 'original') continue;
    if (!given) references.push(username ? { type, username } : { type });
    else if (username) given.username = username;
  }
  return references;
}

function restoreMediaAndPlace(row: JsonObject, data: JsonObject, includes: JsonObject): void {
  const addresses = itemsOf(row.media, ' ');
  if (addresses.length > 0 && !includes.media) {
    const attachments = (data.attachments = asObject(data.attachments));
    const keys = itemsOf(attachments.media_keys);
    const media_keys = keys.length === addresses.length ? keys : addresses;
    attachments.media_keys = media_keys;
    includes.media = addresses.map((url, at) => ({ media_key: media_keys[at], url }));
  }
  const id = asObject(data.geo).place_id;
  if (row.place) includes.places ??= [id ? { id, full_name: row.place } : { full_name: row.place }];
}

function authorOf({
  author,
  author_id,
  author_username,
  author_name,
  url,
}: JsonObject): JsonObject | undefined {
  const user = asObject(author);
  const username =
    author_username ?? user.username ?? /\.com\/(?!i\/)(\w+)\/status\//.exec(textOf(url))?.[1];
  const name = author_name ?? user.name;
  if (!author && !username && !name) return undefined;
  return Object.assign(user, { id: authorIdOf(author_id ?? user.id), username, name });
}

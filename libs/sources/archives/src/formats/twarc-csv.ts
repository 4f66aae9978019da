import { asObject, isObject, objectsIn, type JsonObject, type StreamMessage } from '@amba/tweets';
import { unflatten } from './flattened.ts';
import type { ArchiveFormat } from './format.ts';
import { entitiesOf, nested } from './paths.ts';
import { authorIdOf, jsonOf, textOf } from './values.ts';

const COLUMNS = ['author.username', 'id', 'text'];
/** Our own tables may have the columns above, but none of these. */
const OWN_COLUMN = /^(__twarc\.|referenced_tweets\.(retweeted|quoted|replied_to)\.|author\.id$)/;

/** twarc-csv's tables: a flattened tweet in each row, by dotted paths. */
export const twarcCsv: ArchiveFormat = {
  name: 'twarc-csv',
  recognisesHeader: (columns) =>
    COLUMNS.every((name) => columns.includes(name)) &&
    (columns.some((name) => OWN_COLUMN.test(name)) || !columns.includes('full_text')),
  read(row, reader) {
    const tweet = isEncoded(row, reader.file.columns)
      ? nested(unquoted(row), String)
      : nested(row, withLineBreaks);
    for (const message of messagesOf(tweet)) reader.tweet(message);
  },
};

function withLineBreaks(cell: string): string {
  return cell.replaceAll('\\n', '\n');
}

/**
 * With `--json-encode-text` or `--json-encode-all` every text is a JSON string, the id too. The first
 * versions, which had one column for all references, encoded only what people write.
 */
function isEncoded(row: JsonObject, columns: string[] = []): boolean {
  const written = [row.text, row['author.description'], row['author.location']].filter(Boolean);
  return isQuoted(row.id) || (columns.includes('referenced_tweets') && written.every(isQuoted));
}

function isQuoted(cell: unknown): cell is string {
  return /^".*"$/.test(textOf(cell));
}

function unquoted(row: JsonObject): JsonObject {
  const cells = Object.entries(row).map(([name, cell]) => [
    name,
    isQuoted(cell) ? jsonOf(cell, /^"/) : cell,
  ]);
  return Object.fromEntries(cells) as JsonObject;
}

function messagesOf(row: JsonObject): StreamMessage[] {
  const {
    in_reply_to_username,
    retweeted_user_id,
    retweeted_username,
    quoted_user_id,
    quoted_username,
    type,
    ...tweet
  } = row;
  const author = (tweet.author = asObject(tweet.author));
  tweet.author_id ??= author.id;
  author.id = authorIdOf(tweet.author_id);
  if (isObject(tweet.entities)) entitiesOf(tweet.entities);
  if (in_reply_to_username) {
    tweet.in_reply_to_user = { id: tweet.in_reply_to_user_id, username: in_reply_to_username };
  }

  const given = tweet.referenced_tweets;
  const references = isObject(given)
    ? Object.entries(given).map(([type, reference]): JsonObject => ({
        type,
        id: asObject(reference).id,
      }))
    : objectsIn(given);
  for (const reference of references) {
    if (reference.type === 'quoted') addAuthor(reference, quoted_user_id, quoted_username);
    if (reference.type !== 'retweeted') continue;
    addAuthor(reference, retweeted_user_id, retweeted_username);
    // By default a retweet's row has the text of its original, without "RT @name: ".
    if (textOf(tweet.text).startsWith('RT @') || 'text' in reference) continue;
    reference.text = tweet.text;
    reference.entities = tweet.entities;
    if (!retweeted_username) continue;
    tweet.text = `RT @${textOf(retweeted_username)}: ${textOf(tweet.text)}`;
    const mention = { username: retweeted_username, id: retweeted_user_id };
    const mentions = [mention, ...objectsIn(asObject(tweet.entities).mentions)];
    tweet.entities = { ...asObject(tweet.entities), mentions };
  }
  if (references.length > 0) tweet.referenced_tweets = references;
  const messages = unflatten(tweet);
  // A page's users are found by id, so an author without one is added here.
  if (author.id !== null || !author.username) return messages;
  return messages.map((message) => {
    const includes = asObject(message.includes);
    return { ...message, includes: { ...includes, users: [author, ...objectsIn(includes.users)] } };
  });
}

function addAuthor(reference: JsonObject, id: unknown, username: unknown): void {
  if (id) reference.author_id = id;
  if (id && username) reference.author = { id, username };
}

import { isField, isTweetField } from '@amba/formats';
import { asObject, asTyped, isObject, parseTime, type JsonObject } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { asList, entitiesOf, nested } from './paths.ts';
import { authorIdOf, idOf, itemsOf, mixedText, textOf } from './values.ts';

const CONTENTS = ['text', 'full_text', 'author_username', 'author_id', 'links'];
const REFERENCE_TYPES = new Map<unknown, string>([
  ['retweet', 'retweeted'],
  ['quote', 'quoted'],
  ['reply', 'replied_to'],
]);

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
    reader.tweet(
      {
        data,
        includes: { ...includes, users: author && users.length === 0 ? [author] : users },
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
  const data = { ...asObject(row.data) };
  for (const key in row) if (isTweetField(key)) data[key] = row[key];
  delete data.includes;
  delete data.matching_rules;

  const whole = mixedText(row.full_text);
  data.id = idOf(row.id);
  data.text ??= whole;
  if (whole && asTyped(textOf(whole)) !== asTyped(textOf(data.text)))
    data.note_tweet ??= { text: whole };
  if (data.referenced_tweets) data.referenced_tweets = asList(data.referenced_tweets);

  const type = REFERENCE_TYPES.get(row.kind);
  if (type) data.referenced_tweets ??= [{ type }];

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
  return { ...user, id: authorIdOf(author_id ?? user.id), username, name };
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Tweet } from '@amba/tweets';
import { tempDir } from '@amba/testing';

export interface ArchiveFile {
  shape: string;
  path: string;
  tweets: number;
}

type Post = NonNullable<Tweet['includes']['tweets']>[number];
type Includes = Tweet['includes'];
interface Message {
  data: Post;
  includes: Includes;
  matching_rules: unknown;
}

const PAGE_TWEETS = 100;

/** Writes the same tweets in each of the other shapes that archives come in. */
export function writeShapes(lines: Buffer[]): ArchiveFile[] {
  const messages = lines.map((line) => JSON.parse(line.toString()) as Message);
  const jsonLines = (records: object[]): string =>
    records.map((record) => `${JSON.stringify(record)}\n`).join('');
  const shapes: Record<string, () => string | Buffer> = {
    'Stream lines, gzip': () => gzipSync(lines.join('\n'), { level: 1 }),
    'Stream messages in a JSON array': () => `[${lines.join(',')}]`,
    'twarc2 pages': () => jsonLines(pages(messages)),
    'twarc2 flattened': () => jsonLines(messages.map(({ data, includes }) => flat(data, includes))),
    'API v1.1': () => jsonLines(messages.map(({ data, includes }) => version1(data, includes))),
  };
  return Object.entries(shapes).map(([shape, contents]) => {
    const path = join(tempDir(), 'archive');
    writeFileSync(path, contents());
    return { shape, path, tweets: lines.length };
  });
}

function pages(messages: Message[]): object[] {
  return Array.from({ length: Math.ceil(messages.length / PAGE_TWEETS) }, (_, page) => {
    const some = messages.slice(page * PAGE_TWEETS, (page + 1) * PAGE_TWEETS);
    const shared = (list: 'users' | 'tweets'): unknown[] => {
      const items = some.flatMap(
        ({ includes }): readonly { id?: string | null }[] => includes[list] ?? [],
      );
      return [...new Map(items.map((item) => [item.id, item])).values()];
    };
    return {
      data: some.map(({ data }) => data),
      includes: { users: shared('users'), tweets: shared('tweets') },
      meta: { result_count: some.length },
    };
  });
}

function find<Item extends { id?: string | null }>(
  items: readonly Item[] = [],
  id: unknown,
): Item | undefined {
  return items.find((item) => item.id === id);
}

function flat(post: Post, includes: Includes): object {
  return {
    ...post,
    author: find(includes.users, post.author_id),
    referenced_tweets: post.referenced_tweets?.map((reference) => {
      const original = find(includes.tweets, reference.id);
      return { ...reference, ...(original && flat(original, includes)) };
    }),
  };
}

function version1(post: Post, includes: Includes): object {
  const { id, name, username, public_metrics, ...profile } = find(includes.users, post.author_id)!;
  const referenced = (type: string): object | undefined => {
    const reference = post.referenced_tweets?.find((one) => one.type === type);
    const original = reference && find(includes.tweets, reference.id);
    return original && version1(original, includes);
  };
  const [weekday, day, month, year, time] = new Date(post.created_at!).toUTCString().split(/,? /);
  return {
    created_at: `${weekday} ${month} ${day} ${time} +0000 ${year}`,
    id: Number(post.id),
    id_str: post.id,
    full_text: post.note_tweet?.text ?? post.text,
    lang: post.lang,
    entities: {
      urls: post.entities?.urls?.map(({ start, end, ...url }) => ({
        ...url,
        indices: [start, end],
      })),
    },
    user: {
      ...profile,
      ...public_metrics,
      id: Number(id),
      id_str: id,
      name,
      screen_name: username,
    },
    retweeted_status: referenced('retweeted'),
    quoted_status: referenced('quoted'),
  };
}

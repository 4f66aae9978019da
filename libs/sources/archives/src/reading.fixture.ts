import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempDir } from '@amba/testing';
import {
  authorOf,
  createdAt,
  fullText,
  hashtagsOf,
  linksOf,
  type ReceivedTweet,
  type Tweet,
} from '@amba/tweets';
import { readArchives, type Findings } from './index.ts';

export interface Outcome {
  items: ReceivedTweet[];
  tweets: Tweet[];
  ids: string[];
  formats: string[];
  /** Problems and unknown shapes, as `file:line: reason`. */
  problems: string[];
  /** Notices, dropped fields and other files. */
  others: string[];
}

/** Writes these files to a new folder, and reads the paths in it: by default each file. */
export async function readFiles(
  files: Record<string, string | Buffer | undefined>,
  paths = Object.keys(files),
): Promise<Outcome> {
  const folder = tempDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (content !== undefined) writeFileSync(join(folder, name), content);
  }
  const [formats, problems, others] = [new Set<string>(), [] as string[], [] as string[]];
  function findingsOf(name: string): Findings {
    const problem = (reason: string, line?: number): void =>
      void problems.push(`${name.slice(folder.length + 1)}${line ? `:${line}` : ''}: ${reason}`);
    return {
      progress: () => undefined,
      tweet: (format) => formats.add(format),
      dropped: (field) => others.push(`dropped ${field}`),
      notice: (notice) => others.push(notice),
      otherFile: () => others.push('other file'),
      unknown: problem,
      problem,
    };
  }
  const items: ReceivedTweet[] = [];
  for await (const batch of readArchives(
    paths.map((path) => join(folder, path)),
    findingsOf,
  ))
    items.push(...batch);
  const tweets = items.map(({ tweet }) => tweet);
  return {
    items,
    tweets,
    ids: tweets.map(({ id }) => id),
    formats: [...formats],
    problems,
    others,
  };
}

/** What a researcher takes from a tweet. */
export function valuesOf(tweet: Tweet): object {
  return {
    id: tweet.id,
    at: new Date(createdAt(tweet)).toISOString(),
    by: authorOf(tweet)?.username,
    text: fullText(tweet),
    links: linksOf(tweet),
    hashtags: hashtagsOf(tweet),
  };
}

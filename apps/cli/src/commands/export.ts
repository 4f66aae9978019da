import { statSync } from 'node:fs';
import { selectTweets, type Selection } from '@amba/collection';
import { grouped, tweets, UserError } from '@amba/common';
import {
  collectionPath,
  transformerFromFlags,
  type Config,
  type TransformerFlags,
} from '@amba/config';
import { loadFormat } from '@amba/outputs';
import { parsePeriod, type PeriodFlags } from '@amba/units';
import { collectionConfig, usingCollection, type CollectionFlags } from '../collection.ts';
import { ReaderGone, writeTweets } from '../write-tweets.ts';

export interface ExportFlags extends CollectionFlags, PeriodFlags, TransformerFlags {
  tag?: string[];
  lang?: string[];
  words?: string[];
  file?: string;
}

export async function exportTweets(flags: ExportFlags): Promise<number> {
  const selection = selectionOf(flags);
  const config = collectionConfig(flags);
  if (flags.file !== undefined) refuseFileInUse(flags.file, config);
  const format = await loadFormat(transformerFromFlags(flags));
  try {
    const { written, skipped, failed } = await usingCollection(config, (collection) =>
      writeTweets(selectTweets(collection, selection), format, flags.file),
    );
    const others = Object.entries({ skipped, failed }).filter(([, count]) => count > 0);
    const counts = others.map(([what, count]) => `, ${grouped(count)} ${what}`).join('');
    console.error(`${tweets(written)} written${counts}`);
    return Math.min(failed, 1);
  } catch (error) {
    if (error instanceof ReaderGone) return 0;
    throw error;
  }
}

function selectionOf(flags: ExportFlags): Selection {
  return {
    ...parsePeriod(flags, Date.now()),
    // A tag may itself hold a comma.
    tags: flags.tag?.flatMap((tag) => [tag, ...tag.split(/ *, */)]),
    langs: flags.lang?.flatMap((langs) => langs.split(/ *, */)),
    words: flags.words?.join(' '),
  };
}

/** An export replaces its file, which must not be one that the pipeline fills. */
function refuseFileInUse(file: string, config: Config): void {
  const identity = (path: string): string | undefined => {
    const found = statSync(path, { bigint: true, throwIfNoEntry: false });
    return found?.isFile() ? `${found.dev}:${found.ino}` : undefined;
  };
  const inUse = [
    ...['', '-wal', '-shm'].map((suffix) => collectionPath(config) + suffix),
    ...Object.values(config.outputs).flatMap(({ destination: to }) =>
      'path' in to ? to.path : [],
    ),
  ];
  if (identity(file) && inUse.map(identity).includes(identity(file))) {
    throw new UserError(
      `--file: ${file} is the collection or an output's file. Choose another name.`,
    );
  }
}

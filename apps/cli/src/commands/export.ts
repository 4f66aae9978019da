import { statSync } from 'node:fs';
import { selectTweets, type Selection } from '@amba/collection';
import { UserError } from '@amba/common';
import {
  collectionPath,
  transformerFromFlags,
  type Config,
  type TransformerFlags,
} from '@amba/config';
import { parsePeriod, type PeriodFlags } from '@amba/units';
import { collectionConfig, usingCollection, type CollectionFlags } from '../collection.ts';
import { describeOutcomes, ReaderGone, usingFormat, writeTweets } from '../write-tweets.ts';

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
  try {
    return await usingFormat(transformerFromFlags(flags), async (format) => {
      const outcomes = await usingCollection(config, (collection) =>
        writeTweets(selectTweets(collection, selection), format, flags.file),
      );
      console.error(describeOutcomes(outcomes));
      return Math.min(outcomes.failed, 1);
    });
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

import { selectTweets, type Selection } from '@amba/collection';
import { fileFormatFromFlags, type TransformerFlags } from '@amba/config';
import { parsePeriod, type PeriodFlags } from '@amba/units';
import {
  collectionConfig,
  refusePipelineFile,
  usingCollection,
  type CollectionFlags,
} from '../collection.ts';
import { ReaderGone } from '../destination.ts';
import { describeOutcomes, writeTweets } from '../write-tweets.ts';

export interface ExportFlags extends CollectionFlags, PeriodFlags, TransformerFlags {
  tag?: string[];
  lang?: string[];
  words?: string[];
}

export async function exportTweets(flags: ExportFlags): Promise<number> {
  const selection = selectionOf(flags);
  const config = collectionConfig(flags);
  const settings = fileFormatFromFlags(flags);
  refusePipelineFile(flags.file, config);
  try {
    const { outcomes, code } = await usingCollection(config, (collection) =>
      writeTweets(selectTweets(collection, selection), settings, flags),
    );
    console.error(describeOutcomes(outcomes));
    return code;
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

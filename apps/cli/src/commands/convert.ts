import { readArchives } from '@amba/archives';
import { UserError } from '@amba/common';
import {
  fileFormatFromFlags,
  formatFlags,
  loadConfig,
  outputNamed,
  type TransformerFlags,
} from '@amba/config';
import { matchesTags, type FormatSettings, type TableSettings } from '@amba/formats';
import type { ReceivedTweet } from '@amba/tweets';
import { ReaderGone, refuseFileInUse } from '../destination.ts';
import { writeTweets } from '../write-tweets.ts';
import { ArchiveReport } from './archive-report.ts';
import { RecentIds } from './recent-ids.ts';

const REPEAT_WINDOW = 250_000;

export interface ConvertOptions extends TransformerFlags {
  /** The name of a configured output, whose format and tags to use. */
  output?: string;
}

/** Writes the tweets of archives to a file or standard output, and gives the exit code. */
export async function convert(files: string[], options: ConvertOptions): Promise<number> {
  const { transformer, tags } = chooseOutput(options);
  const { file } = options;
  refuseFileInUse(file, files, 'one of the files to read');
  const paths = files.length > 0 ? files : ['-'];
  const report = new ArchiveReport(paths, file !== undefined || !process.stdout.isTTY);
  const recent = new RecentIds(REPEAT_WINDOW);
  let [repeated, untagged] = [0, 0];

  function isWanted({ tweet }: ReceivedTweet): boolean {
    // Tags first: another copy of this tweet may have matched another rule.
    if (!matchesTags(tweet, tags)) untagged++;
    else if (recent.isRepeat(tweet.id)) repeated++;
    else return true;
    return false;
  }
  async function* pages(): AsyncIterable<ReceivedTweet[]> {
    for await (const tweets of readArchives(paths, report.findingsOf)) {
      report.tweets += tweets.length;
      yield tweets.filter(isWanted);
    }
    // A mistyped input must not leave an empty file in place of an earlier result.
    if (file !== undefined && report.tweets === 0) throw new NothingRead();
  }

  try {
    const warn = (message: string): void => report.warn(message);
    const { outcomes, code } = await writeTweets(pages(), transformer, {
      file,
      warn,
    });
    const { written, skipped, failed } = outcomes;
    return (
      report.finish({
        written,
        repeated,
        skipped: skipped + untagged,
        failed,
      }) || code
    );
  } catch (error) {
    if (error instanceof NothingRead) report.finish({});
    report.stopProgress();
    if (error instanceof ReaderGone) return 0;
    throw error;
  }
}

class NothingRead extends UserError {
  override message = 'No tweet was read, so the file was not written.';
}

function chooseOutput({ output, ...flags }: ConvertOptions): {
  transformer: FormatSettings | TableSettings;
  tags?: string[];
} {
  if (output === undefined) return { transformer: fileFormatFromFlags(flags) };
  if (
    Object.values(formatFlags({ ...flags, file: undefined })).some((value) => value !== undefined)
  ) {
    throw new UserError('--output brings its own format: leave out the other options');
  }
  return outputNamed(loadConfig(), output);
}

import { readArchives } from '@amba/archives';
import { describeError, LinePacker, UserError, type Pieces } from '@amba/common';
import {
  loadConfig,
  outputNamed,
  transformerFromFlags,
  type OutputConfig,
  type TransformerFlags,
} from '@amba/config';
import { matchesTags } from '@amba/formats';
import { loadFormat } from '@amba/outputs';
import type { ReceivedTweet } from '@amba/tweets';
import { ArchiveReport } from './archive-report.ts';
import { RecentIds } from './recent-ids.ts';

const REPEAT_WINDOW = 250_000;
const OUTCOMES = { record: 'written', skip: 'skipped', failure: 'failed' } as const;

export interface ConvertOptions extends TransformerFlags {
  /** The name of a configured output, whose format and tags to use. */
  output?: string;
}

/** Writes the tweets of archives to standard output, one record a line, and gives the exit code. */
export async function convert(files: string[], options: ConvertOptions): Promise<number> {
  const { transformer, tags } = chooseOutput(options);
  const paths = files.length > 0 ? files : ['-'];
  const report = new ArchiveReport(paths, !process.stdout.isTTY);
  const recent = new RecentIds(REPEAT_WINDOW);
  const outcomes = { written: 0, repeated: 0, skipped: 0, failed: 0 };
  const format = await loadFormat(transformer, {
    onLateFailure({ tweetId, reason }) {
      report.warn(`tweet ${tweetId}: ${reason}`);
      outcomes.failed++;
    },
  }).catch((error: unknown) => {
    report.stopProgress();
    throw error;
  });

  function isWanted({ tweet }: ReceivedTweet): boolean {
    // Tags first: another copy of this tweet may have matched another rule.
    if (!matchesTags(tweet, tags)) outcomes.skipped++;
    else if (recent.isRepeat(tweet.id)) outcomes.repeated++;
    else return true;
    return false;
  }

  async function recordsOf(tweets: ReceivedTweet[]): Promise<Pieces[]> {
    const records: Pieces[] = [];
    for (const [at, mapped] of (await format.map(tweets)).entries()) {
      if (mapped.kind === 'record') records.push(mapped.record);
      if (mapped.kind === 'failure') report.warn(`tweet ${tweets[at]?.tweet.id}: ${mapped.reason}`);
      outcomes[OUTCOMES[mapped.kind]]++;
    }
    return records;
  }

  const packer = new LinePacker();
  const print = (records: Pieces[]): Promise<void> => write(packer.pack(records));
  // Each write's callback is given its error.
  process.stdout.on('error', () => undefined);
  try {
    if (format.header !== undefined) await print([format.header]);
    for await (const tweets of readArchives(paths, report.findingsOf)) {
      report.tweets += tweets.length;
      await print(await recordsOf(tweets.filter(isWanted)));
    }
    await format.close?.();
    return report.finish(outcomes) || Math.min(outcomes.failed, 1);
  } catch (error) {
    report.stopProgress();
    if (error instanceof ReaderGone) return 0;
    throw error;
  }
}

function chooseOutput({ output, ...flags }: ConvertOptions): Omit<OutputConfig, 'destination'> {
  if (output === undefined) return { transformer: transformerFromFlags(flags) };
  if (Object.values(flags).some((value) => value !== undefined)) {
    throw new UserError('--output brings its own format: leave out the other options');
  }
  return outputNamed(loadConfig(), output);
}

/** The other end of the pipe has read enough, as `head` does. */
class ReaderGone extends Error {}

async function write(lines: Buffer): Promise<void> {
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
    process.stdout.write(lines, resolve),
  );
  if (error?.code === 'EPIPE') throw new ReaderGone();
  if (error) throw new UserError(`cannot write the output: ${describeError(error)}`);
}

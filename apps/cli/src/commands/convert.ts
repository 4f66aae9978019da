import { readArchives, reportCounts, type ArchivedTweet } from '@amba/archives';
import { describeError, LinePacker, UserError, type Pieces } from '@amba/common';
import {
  loadConfig,
  transformerFromFlags,
  type OutputConfig,
  type TransformerFlags,
} from '@amba/config';
import { createTransformer, matchesTags } from '@amba/formats';
import { RecentIds } from './recent-ids.ts';

const REPEAT_WINDOW = 250_000;

export interface ConvertOptions extends TransformerFlags {
  /** The name of a configured output, whose transformer and tags to use. */
  output?: string;
}

/** Writes the tweets of archives to standard output, one record a line, and gives the exit code. */
export async function convert(files: string[], options: ConvertOptions): Promise<number> {
  const { transformer, tags } = chooseOutput(options);
  const { header, transform } = await createTransformer(transformer);
  const recent = new RecentIds(REPEAT_WINDOW);
  const outcomes = { written: 0, repeated: 0, skipped: 0, failed: 0 };

  function toRecord(item: ArchivedTweet): Pieces | undefined {
    // Tags first: another copy of this tweet may have matched another rule.
    if (!matchesTags(item.tweet, tags)) return void outcomes.skipped++;
    if (recent.isRepeat(item.tweet.id)) return void outcomes.repeated++;
    try {
      const record = transform(item);
      outcomes[record === undefined ? 'skipped' : 'written']++;
      return record;
    } catch (error) {
      process.stderr.write(`tweet ${item.tweet.id}: ${describeError(error)}\n`);
      return void outcomes.failed++;
    }
  }

  const packer = new LinePacker();
  const print = (records: Pieces[]): Promise<void> => write(packer.pack(records).lines);
  // Each write's callback is given its error.
  process.stdout.on('error', () => undefined);
  try {
    if (header !== undefined) await print([header]);
    const counts = await readArchives(
      files.length > 0 ? files : ['-'],
      (items) => print(items.map(toRecord).filter((record) => record !== undefined)),
      { progressBar: !process.stdout.isTTY },
    );
    return reportCounts(counts, outcomes) || Math.min(outcomes.failed, 1);
  } catch (error) {
    if (error instanceof ReaderGone) return 0;
    throw error;
  }
}

function chooseOutput({ output, ...flags }: ConvertOptions): Omit<OutputConfig, 'sink'> {
  if (output === undefined) return { transformer: transformerFromFlags(flags) };
  if (Object.values(flags).some((value) => value !== undefined)) {
    throw new UserError('--output brings its own format: leave out the other options');
  }
  const { outputs } = loadConfig();
  const chosen = Object.hasOwn(outputs, output) ? outputs[output] : undefined;
  if (chosen) return chosen;
  const names = Object.keys(outputs).join(', ');
  throw new UserError(`--output: there is no output named "${output}". Choose from: ${names}`);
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

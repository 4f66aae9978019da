import { createReadStream } from 'node:fs';
import { readArchive, type ArchivedTweet } from './archive.ts';
import { CHUNK_BYTES } from './bytes.ts';
import { noProgress, showProgress } from './progress.ts';
import { tally, type Counts } from './report.ts';

/**
 * Reads each path in turn, `-` being standard input, and waits for `onBatch` before reading on.
 * Problems go to standard error and into the counts; only what `onBatch` throws is thrown.
 */
export async function readArchives(
  paths: string[],
  onBatch: (items: ArchivedTweet[]) => Promise<void>,
  { progressBar = true } = {},
): Promise<Counts> {
  const counts: Counts = { tweets: 0, notices: new Map(), unreadable: 0, withoutTweets: 0 };
  const progress = progressBar && process.stderr.isTTY ? await showProgress(paths) : noProgress;

  async function* measured(source: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of source) {
      progress.advance(chunk.length, counts.tweets);
      yield chunk;
    }
  }

  try {
    for (const path of paths) {
      const source =
        path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
      const findings = tally(path === '-' ? 'stdin' : path, counts, progress.warn);
      try {
        for await (const batch of readArchive(measured(source), findings)) {
          counts.tweets += batch.length;
          await onBatch(batch);
        }
      } finally {
        source.destroy();
      }
    }
  } finally {
    progress.stop();
  }
  return counts;
}

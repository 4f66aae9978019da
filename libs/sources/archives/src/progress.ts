import { stat } from 'node:fs/promises';
import { grouped } from '@amba/common';
import { SingleBar } from 'cli-progress';

export interface Progress {
  advance(bytes: number, tweets: number): void;
  /** Writes a line to standard error without tearing the bar. */
  warn: (line: string) => void;
  stop(): void;
}

export const noProgress: Progress = {
  advance: () => undefined,
  warn: (line) => process.stderr.write(`${line}\n`),
  stop: () => undefined,
};

/** A bar on standard error, or only a count when the size of some input, such as a pipe, is unknown. */
export async function showProgress(paths: string[]): Promise<Progress> {
  const sizes = await Promise.all(paths.map(sizeOf));
  const totalBytes = sizes.reduce((sum, size) => sum + size, 0);
  const bar = new SingleBar({
    format: `${totalBytes ? '[{bar}] {percentage}%, {eta_formatted} left, ' : ''}{tweets} tweets`,
    barsize: 30,
    etaBuffer: 1000,
    clearOnComplete: true,
    forceRedraw: true,
    // Otherwise Ctrl-C would leave the terminal with wrapping switched off.
    linewrap: true,
  });
  bar.start(totalBytes || Infinity, 0, { tweets: 0 });
  return {
    advance: (bytes, tweets) => bar.increment(bytes, { tweets: grouped(tweets) }),
    warn: (line) => process.stderr.write(`\r\x1b[K${line}\n`),
    stop: () => bar.stop(),
  };
}

async function sizeOf(path: string): Promise<number> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : NaN;
}

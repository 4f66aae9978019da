import { statSync } from 'node:fs';
import type { Findings } from '@amba/archives';
import { grouped } from '@amba/common';
import type { Notice } from '@amba/tweets';
import { SingleBar } from 'cli-progress';
import { plain } from '../terminal.ts';

/** A file that is not JSON at all would otherwise fill the screen. */
const MAX_PROBLEMS_SHOWN = 100;

/** Tells the user, on standard error, how reading archives goes and what they held. */
export class ArchiveReport {
  tweets = 0;
  private unreadable = 0;
  private withoutTweets = 0;
  private readonly notices = new Map<Notice, number>();
  private readonly bar: SingleBar | undefined;

  constructor(paths: string[], showProgress = true) {
    if (showProgress && process.stderr.isTTY) this.bar = startBar(paths);
  }

  /** Counts what one input holds besides tweets, and warns of each problem as file:line. */
  findingsOf(path: string): Findings {
    const name = path === '-' ? 'stdin' : path;
    let brokenRecords = 0;
    return {
      progress: (bytes) => this.bar?.increment(bytes, { tweets: grouped(this.tweets) }),
      notice: (notice) => this.notices.set(notice, (this.notices.get(notice) ?? 0) + 1),
      problem: (reason, lineNumber) => {
        this.unreadable++;
        if (lineNumber === undefined) this.warn(`${name}: ${reason}`);
        else if (++brokenRecords <= MAX_PROBLEMS_SHOWN)
          this.warn(`${name}:${lineNumber}: ${reason}`);
        else if (brokenRecords === MAX_PROBLEMS_SHOWN + 1)
          this.warn(`${name}: further broken records are only counted`);
      },
      noTweets: () => {
        this.withoutTweets++;
        this.warn(`${name}: holds no tweet`);
      },
    };
  }

  warn(line: string): void {
    process.stderr.write(`${this.bar ? '\r\x1b[K' : ''}${plain(line)}\n`);
  }

  stopProgress(): void {
    this.bar?.stop();
  }

  /** Prints the final counts, with the command's own (such as `{ written: 3 }`), and gives the exit code. */
  finish(outcomes: Record<string, number>): number {
    this.stopProgress();
    const notices = [...this.notices].map(([kind, count]) => `${grouped(count)} ${kind}`);
    const parts = [
      `${grouped(this.tweets)} ${this.tweets === 1 ? 'tweet' : 'tweets'} read`,
      ...Object.entries(outcomes)
        .filter(([, count]) => count > 0)
        .map(([outcome, count]) => `${grouped(count)} ${outcome}`),
      `${grouped(this.unreadable)} unreadable`,
    ];
    const others = notices.length > 0 ? ` Other records: ${notices.join(', ')}.` : '';
    process.stderr.write(`${parts.join(', ')}.${others}\n`);
    return this.unreadable + this.withoutTweets > 0 ? 1 : 0;
  }
}

/** A bar, or only a count when the size of some input, such as a pipe, is unknown. */
function startBar(paths: string[]): SingleBar {
  const totalBytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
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
  return bar;
}

function sizeOf(path: string): number {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : NaN;
  } catch {
    return NaN;
  }
}

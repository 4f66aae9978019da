import { statSync } from 'node:fs';
import type { Findings } from '@amba/archives';
import { grouped } from '@amba/common';
import { SingleBar } from 'cli-progress';
import { plain } from '../terminal.ts';

/** A file that is not JSON at all would otherwise fill the screen. */
const MAX_PROBLEMS_SHOWN = 100;
const MAX_UNKNOWN_SHOWN = 3;

/** How many there were of each name. */
class Tally extends Map<string, number> {
  add(name: string): void {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  sentence(title: string): string {
    const counts = [...this].map(([name, count]) => `${grouped(count)} ${name}`);
    return this.size > 0 ? ` ${title}: ${counts.join(', ')}.` : '';
  }
}

/** Tells the user, on standard error, how reading archives goes and what they held. */
export class ArchiveReport {
  tweets = 0;
  private unreadable = 0;
  private withoutAuthor = 0;
  private otherFiles = 0;
  private readonly formats = new Tally();
  private readonly notices = new Tally();
  private readonly dropped = new Tally();
  /** What was found at each path that the user gave. */
  private readonly inputs = new Map<string, Set<'tweets' | 'other' | 'unknown'>>();
  private readonly bar: SingleBar | undefined;

  constructor(paths: string[], showProgress = true) {
    if (showProgress && process.stderr.isTTY) this.bar = startBar(paths);
  }

  /** Counts what one file holds besides tweets, and warns of each problem as file:line. */
  readonly findingsOf = (name: string, input: string): Findings => {
    const held = this.inputs.get(input) ?? new Set();
    this.inputs.set(input, held);
    const warnOfProblem = this.warner(name, MAX_PROBLEMS_SHOWN, 'broken');
    const warnOfUnknown = this.warner(name, MAX_UNKNOWN_SHOWN, 'unknown');
    return {
      progress: (bytes) => this.bar?.increment(bytes, { tweets: grouped(this.tweets) }),
      tweet: (format, hasAuthor) => {
        held.add('tweets');
        this.formats.add(format);
        if (!hasAuthor) this.withoutAuthor++;
      },
      dropped: (field) => this.dropped.add(field),
      notice: (notice) => {
        held.add('other');
        this.notices.add(notice);
      },
      unknown: (description, lineNumber) => {
        held.add('unknown');
        if (lineNumber === undefined) this.otherFiles++;
        else this.notices.add('unknown');
        warnOfUnknown(description, lineNumber);
      },
      otherFile: () => {
        held.add('other');
        this.otherFiles++;
      },
      problem: (reason, lineNumber) => {
        this.unreadable++;
        warnOfProblem(reason, lineNumber);
      },
    };
  };

  private warner(
    name: string,
    most: number,
    kind: string,
  ): (text: string, lineNumber?: number) => void {
    let shown = 0;
    return (text, lineNumber) => {
      if (lineNumber === undefined) this.warn(`${name}: ${text}`);
      else if (++shown <= most) this.warn(`${name}:${lineNumber}: ${text}`);
      else if (shown === most + 1) this.warn(`${name}: further ${kind} records are only counted`);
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
    // Beside tweets, a file of users is no fault. One in which nothing was recognised is.
    const fruitless = [...this.inputs].filter(
      ([, held]) =>
        !held.has('tweets') && (held.has('unknown') || (held.size > 0 && this.tweets === 0)),
    );
    for (const [input] of fruitless) this.warn(`${input}: holds no tweet`);
    const parts = [
      `${grouped(this.tweets)} ${this.tweets === 1 ? 'tweet' : 'tweets'} read`,
      ...Object.entries(outcomes)
        .filter(([, count]) => count > 0)
        .map(([outcome, count]) => `${grouped(count)} ${outcome}`),
      `${grouped(this.unreadable)} unreadable`,
    ];
    const remarks = [
      this.formats.sentence('Read as'),
      this.withoutAuthor > 0 ? ` Without an author: ${grouped(this.withoutAuthor)}.` : '',
      this.dropped.sentence('Values of the wrong type, left out'),
      this.notices.sentence('Other records'),
      this.otherFiles > 0 ? ` Other files: ${grouped(this.otherFiles)}.` : '',
    ];
    this.warn(`${parts.join(', ')}.${remarks.join('')}`);
    return this.unreadable + fruitless.length > 0 ? 1 : 0;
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

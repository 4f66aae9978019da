import { grouped } from '@amba/common';
import type { Notice } from '@amba/tweets';
import type { Findings } from './archive.ts';

/** A file that is not JSON at all would otherwise fill the screen. */
const MAX_PROBLEMS_SHOWN = 100;

export interface Counts {
  tweets: number;
  notices: Map<Notice, number>;
  /** Records and files that could not be read. */
  unreadable: number;
  /** Inputs that were not empty and held no tweet. */
  withoutTweets: number;
}

/** Counts what one input holds besides tweets, and warns of each problem as file:line. */
export function tally(name: string, counts: Counts, warn: (line: string) => void): Findings {
  let brokenRecords = 0;
  return {
    notice(notice) {
      counts.notices.set(notice, (counts.notices.get(notice) ?? 0) + 1);
    },
    problem(reason, lineNumber) {
      counts.unreadable++;
      // A reason can quote the input, which must not steer the terminal.
      const text = reason.replace(/\p{Cc}/gu, ' ');
      if (lineNumber === undefined) warn(`${name}: ${text}`);
      else if (++brokenRecords <= MAX_PROBLEMS_SHOWN) warn(`${name}:${lineNumber}: ${text}`);
      else if (brokenRecords === MAX_PROBLEMS_SHOWN + 1)
        warn(`${name}: further broken records are only counted`);
    },
    noTweets() {
      counts.withoutTweets++;
      warn(`${name}: holds no tweet`);
    },
  };
}

/** Prints the final counts, with the command's own (such as `{ written: 3 }`), and gives the exit code. */
export function reportCounts(counts: Counts, outcomes: Record<string, number>): number {
  const notices = [...counts.notices].map(([kind, count]) => `${grouped(count)} ${kind}`);
  const parts = [
    `${grouped(counts.tweets)} ${counts.tweets === 1 ? 'tweet' : 'tweets'} read`,
    ...Object.entries(outcomes)
      .filter(([, count]) => count > 0)
      .map(([outcome, count]) => `${grouped(count)} ${outcome}`),
    `${grouped(counts.unreadable)} unreadable`,
  ];
  const others = notices.length > 0 ? ` Other records: ${notices.join(', ')}.` : '';
  process.stderr.write(`${parts.join(', ')}.${others}\n`);
  return counts.unreadable + counts.withoutTweets > 0 ? 1 : 0;
}

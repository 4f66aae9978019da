import type { LedgerPage, LedgerTweet } from '@amba/testing';
import { Candidate } from './match.ts';
import { makeTweet, type ActiveRule, type Tweet } from './tweet.ts';

const LEDGER_PAGE = 5000;

/** The latest tweets, kept as the three values from which each can be made again. */
export class Timeline {
  /** The sequence number of the next tweet. */
  end = 0;
  posted = 0;
  sent = 0;
  private latestAt = 0;
  private readonly postedAt: number[] = [];
  private readonly sentAt: number[] = [];
  private readonly rules: (readonly ActiveRule[])[] = [];

  constructor(
    private readonly seed: number,
    private readonly capacity = 2_000_000,
  ) {}

  private get start(): number {
    return Math.max(0, this.end - this.capacity);
  }

  post(count: number, rules: readonly ActiveRule[], now: number): Tweet[] {
    // Lookups by time need the order to hold even if the clock is set back.
    this.latestAt = Math.max(this.latestAt, now);
    const tweets: Tweet[] = [];
    for (let i = 0; i < count && rules.length > 0; i++) {
      const slot = this.end % this.capacity;
      this.postedAt[slot] = this.latestAt;
      this.sentAt[slot] = 0;
      this.rules[slot] = rules;
      const tweet = this.tweet(this.end++);
      if (tweet) tweets.push(tweet);
    }
    this.posted += tweets.length;
    return tweets;
  }

  tweet(sequence: number): Tweet | undefined {
    if (sequence < this.start) return undefined;
    const slot = sequence % this.capacity;
    return makeTweet(this.seed, sequence, this.postedAt[slot]!, this.rules[slot]!);
  }

  markSent(sequence: number, at: number): void {
    const slot = sequence % this.capacity;
    if (sequence < this.start || this.sentAt[slot]) return;
    this.sentAt[slot] = at;
    this.sent++;
  }

  /** The sequence number of the first tweet posted at or after this time. */
  firstSince(at: number): number {
    let [low, high] = [this.start, this.end];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.postedAt[middle % this.capacity]! < at) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  *between(from: number, until: number): Generator<Tweet> {
    for (let sequence = from; sequence < until; sequence++) {
      const tweet = this.tweet(sequence);
      if (tweet) yield tweet;
    }
  }

  ledgerPage(from: number): LedgerPage {
    const first = Math.max(from, this.start);
    const until = Math.min(first + LEDGER_PAGE, this.end);
    const tweets = Array.from(this.between(first, until), (tweet): LedgerTweet => {
      const sentAt = this.sentAt[tweet.sequence % this.capacity] || undefined;
      const candidate = new Candidate(tweet, 'search');
      const rules = this.rules[tweet.sequence % this.capacity]!;
      const searchable = rules.some((rule) => rule.inSearch(candidate));
      return { id: tweet.id, postedAt: tweet.postedAt, sent: !!sentAt, sentAt, searchable };
    });
    return { tweets, next: until < this.end ? until : undefined };
  }
}

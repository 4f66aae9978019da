import { Candidate } from './match.ts';
import { makeTweet, type ActiveRule, type Tweet } from './tweet.ts';

export interface LedgerTweet {
  id: string;
  postedAt: number;
  /** It was written whole to a stream. A reset may still have kept it from the reader. */
  sent: boolean;
  /** When it was first written: `performance.timeOrigin + performance.now()`. */
  sentAt?: number;
  /** Recent search returns it for a rule that the account had when it was posted. */
  searchable: boolean;
}

export type LedgerPage = { tweets: LedgerTweet[]; next?: number };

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
      const index = this.end % this.capacity;
      this.postedAt[index] = this.latestAt;
      this.sentAt[index] = 0;
      this.rules[index] = rules;
      const tweet = this.tweet(this.end++);
      if (tweet) tweets.push(tweet);
    }
    this.posted += tweets.length;
    return tweets;
  }

  tweet(sequence: number): Tweet | undefined {
    if (sequence < this.start) return undefined;
    const index = sequence % this.capacity;
    return makeTweet(this.seed, sequence, this.postedAt[index]!, this.rules[index]!);
  }

  markSent(sequence: number, at: number): void {
    const index = sequence % this.capacity;
    if (sequence < this.start || this.sentAt[index]) return;
    this.sentAt[index] = at;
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

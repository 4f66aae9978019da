import { roomFor } from '@amba/common';
import type { Format } from '@amba/formats';
import {
  COLLECTION,
  type DeadLetter,
  type Entry,
  type OutputRecord,
  type Written,
} from '@amba/ports';
import type { Settlement } from '@amba/redis';
import { plainTag, type TweetFilter } from '@amba/rules';
import { createdAt, readLine, type ReceivedTweet, type Tweet } from '@amba/tweets';

export interface Mapping {
  name: string;
  tags: { accepts: TweetFilter };
  format: Format;
}

/** A record, with where it came from in case it must become a dead letter. */
export interface Candidate extends OutputRecord {
  entryId: string;
  entry: Entry;
  index: number;
}

/** Turns entries into one output's records, and keeps the account of every line. */
export class Batch {
  /** The records that are not yet stored, refused or known to be repeats. */
  open: Candidate[] = [];
  readonly stored = new Set<string>();
  /** Whether the format handled any tweet, and the letters of those that it failed on since. */
  worked = false;
  readonly failures: DeadLetter[] = [];
  private readonly deliveredLetters = new Set<string>();
  /** The tweets that became dead letters of this output. */
  private readonly failed: string[] = [];
  private readonly deadLetters: DeadLetter[] = [];
  private readonly counts: Record<string, number> = {};
  private lastLive: { tweet: Tweet; receivedAt: number } | undefined;

  private constructor(
    readonly entries: Entry[],
    private readonly output: Mapping,
  ) {}

  static async of(entries: Entry[], output: Mapping): Promise<Batch> {
    const batch = new Batch(entries, output);
    const own = entries.filter((entry) => (entry.output ?? output.name) === output.name);
    // A module's process gets them in one trip. Otherwise fewer parsed tweets are alive at a time.
    for (const some of output.format.close ? [own] : own.map((entry) => [entry]))
      await batch.add(some);
    return batch;
  }

  /** The first open records that fit the limit together, and at least one. */
  firstWithin(maxBytes: number): Candidate[] {
    let bytes = 0;
    const over = this.open.findIndex(({ value }) => (bytes += roomFor(value)) > maxBytes);
    return this.open.slice(0, over === -1 ? undefined : Math.max(1, over));
  }

  /** `positions` count from the first open record. */
  dropRepeats(positions: Set<number>): void {
    this.open = this.open.filter((_, at) => !positions.has(at));
    this.count('repeats', positions.size);
  }

  /** One record for each of the tweets, unless the format gives none for it. */
  recordsOf(keys: readonly string[]): Candidate[] {
    const byKey = new Map(this.open.toReversed().map((record) => [record.key, record]));
    return keys.flatMap((key) => byKey.get(key) ?? []);
  }

  note({ stored, refused }: Written): void {
    for (const key of stored) this.stored.add(key);
    for (const { key, reason } of refused) {
      for (const record of this.recordsOf([key])) this.fail(record.entry, record, reason);
    }
    const ended = new Set([...stored, ...refused.map(({ key }) => key)]);
    const left = this.open.filter(({ key }) => !ended.has(key));
    // Any more than one record for each tweet were second copies.
    this.count('repeats', this.open.length - left.length - ended.size);
    this.open = left;
  }

  settlement(): Settlement {
    const released = this.failed.filter((key) => !this.stored.has(key));
    this.count('delivered', this.stored.size);
    const { entries, deadLetters, counts, lastLive } = this;
    const delayMs = lastLive && lastLive.receivedAt - createdAt(lastLive.tweet);
    const deliveredLetters = [...this.deliveredLetters];
    return { entries, deadLetters, deliveredLetters, released, counts, delayMs };
  }

  /** The collection takes each line as it is, whether or not it is a tweet. */
  private addLines(entry: Entry): void {
    for (const [index, value] of entry.lines.entries()) {
      this.open.push({ key: `${entry.id}.${index}`, value, entryId: entry.id, entry, index });
    }
  }

  private async add(entries: Entry[]): Promise<void> {
    if (this.output.name === COLLECTION) return entries.forEach((entry) => this.addLines(entry));
    const tweets = entries.flatMap((entry) =>
      entry.lines.flatMap((line, index) => this.read(entry, line, index) ?? []),
    );
    for (const [at, mapped] of (await this.output.format.map(tweets)).entries()) {
      const { key, entry, index } = tweets[at]!;
      if (mapped.kind === 'failure') {
        this.fail(entry, { key, index }, `tweet ${key}: the transformer failed: ${mapped.reason}`);
        this.failures.push(this.deadLetters.at(-1)!);
        continue;
      }
      this.worked = true;
      this.failures.length = 0;
      if (mapped.kind === 'skip') this.skip(entry);
      else {
        this.open.push({ key, value: mapped.record, entryId: entry.id, entry, index });
        if (entry.letter) this.deliveredLetters.add(entry.letter);
      }
    }
  }

  private skip(entry: Entry): void {
    this.count('skipped');
    if (entry.letter)
      this.addDeadLetter(entry, 0, 'replayed, but its output skips it', entry.output);
  }

  private read(
    entry: Entry,
    line: Buffer,
    index: number,
  ): (ReceivedTweet & { key: string; entry: Entry; index: number }) | void {
    if (entry.fault) return this.addDeadLetter(entry, index, entry.fault);
    const reading = readLine(line);
    if (reading.kind === 'broken') return this.addDeadLetter(entry, index, reading.reason);
    if (reading.kind === 'notice') return this.count(`notice:${reading.notice}`);

    const { tweet } = reading;
    const { receivedAt } = entry;
    if (entry.origin === 'live') this.noteLive(tweet, receivedAt);
    if (!this.output.tags.accepts(tweet)) return this.skip(entry);
    return { tweet, line, receivedAt, key: tweet.id, entry, index };
  }

  private noteLive(tweet: Tweet, receivedAt: number): void {
    const { id, created_at } = tweet;
    this.lastLive = { tweet: { id, created_at } as Tweet, receivedAt };
    const names = tweet.matching_rules.map(({ id, tag }) => (tag ? plainTag(tag) : id));
    for (const name of new Set(names)) this.count(`rule:${name ?? 'untagged'}`);
  }

  private fail(entry: Entry, tweet: { key: string; index: number }, why: string): void {
    this.failed.push(tweet.key);
    this.addDeadLetter(entry, tweet.index, why, this.output.name, tweet.key);
  }

  /**
   * Every output finds a broken line. Without the output in its id, the line is kept once. So is a
   * tweet that arrives twice, since its letter is named after it and not after its entry.
   */
  private addDeadLetter(
    { id, lines, receivedAt, letter, output: addressee }: Entry,
    index: number,
    why: string,
    output?: string,
    name = `${id}.${index}`,
  ): void {
    // A replayed letter is still kept, and only gets its new reason.
    if (letter) this.deliveredLetters.delete(letter);
    if (letter && !output) return;
    this.deadLetters.push({
      id: (addressee && letter) || (output ? `${name}.${output}` : name),
      reason: why.slice(0, 1000),
      receivedAt,
      output,
      line: lines[index]!,
    });
  }

  private count(name: string, by = 1): void {
    if (by > 0) this.counts[name] = (this.counts[name] ?? 0) + by;
  }
}

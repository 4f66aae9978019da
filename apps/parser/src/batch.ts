import { matchesTags, type Format } from '@amba/formats';
import type { DeadLetter, Entry, OutputRecord, Refusal } from '@amba/ports';
import type { Claim, Settlement } from '@amba/redis';
import { plainTag } from '@amba/rules';
import { createdAt, readLine, type ReceivedTweet, type Tweet } from '@amba/tweets';

export interface Mapping {
  name: string;
  tags?: string[];
  format: Format;
}

/** A record, with where it came from in case it must become a dead letter. */
export interface Candidate extends OutputRecord, Claim {
  entry: Entry;
  index: number;
}

/** Turns entries into one output's records, and keeps the account of every line. */
export class Batch {
  readonly candidates: Candidate[] = [];
  private readonly deadLetters: DeadLetter[] = [];
  private readonly counts: Record<string, number> = {};
  private lastLive: { tweet: Tweet; receivedAt: number } | undefined;

  private constructor(
    private readonly entries: Entry[],
    private readonly output: Mapping,
  ) {}

  static async of(entries: Entry[], output: Mapping): Promise<Batch> {
    const batch = new Batch(entries, output);
    for (const entry of entries) {
      if (entry.output === undefined || entry.output === output.name) await batch.add(entry);
    }
    return batch;
  }

  /** The account once `sent`, the candidates less the repeats, have been written or refused. */
  settlement(sent: Candidate[], refusals: Refusal[]): Settlement {
    const released = refusals.map(({ index, reason }) => {
      const refused = sent[index]!;
      this.addDeadLetter(refused.entry, refused.index, reason, this.output.name);
      return refused.key;
    });
    this.count('repeats', this.candidates.length - sent.length);
    this.count('delivered', sent.length - refusals.length);
    const { entries, deadLetters, counts, lastLive } = this;
    const delayMs = lastLive && lastLive.receivedAt - createdAt(lastLive.tweet);
    return { entries, deadLetters, released, counts, delayMs };
  }

  private async add(entry: Entry): Promise<void> {
    const tweets = entry.lines.flatMap((line, index) => this.read(entry, line, index) ?? []);
    for (const [at, mapped] of (await this.output.format.map(tweets)).entries()) {
      const { key, index } = tweets[at]!;
      if (mapped.kind === 'skip') this.count('skipped');
      else if (mapped.kind === 'record')
        this.candidates.push({ key, value: mapped.record, entryId: entry.id, entry, index });
      else
        this.addDeadLetter(
          entry,
          index,
          `the transformer failed: ${mapped.reason}`,
          this.output.name,
        );
    }
  }

  private read(
    entry: Entry,
    line: Buffer,
    index: number,
  ): (ReceivedTweet & { key: string; index: number }) | void {
    if (entry.fault) return this.addDeadLetter(entry, index, entry.fault);
    const reading = readLine(line);
    if (reading.kind === 'broken') return this.addDeadLetter(entry, index, reading.reason);
    if (reading.kind === 'notice') return this.count(`notice:${reading.notice}`);

    const { tweet } = reading;
    const { receivedAt } = entry;
    if (entry.origin === 'live') this.noteLive(tweet, receivedAt);
    if (!matchesTags(tweet, this.output.tags)) return this.count('skipped');
    // The id is copied, since a user's module may change the tweet.
    return { tweet, line, receivedAt, key: tweet.id, index };
  }

  private noteLive(tweet: Tweet, receivedAt: number): void {
    const { id, created_at } = tweet;
    this.lastLive = { tweet: { id, created_at } as Tweet, receivedAt };
    const names = tweet.matching_rules.map(({ id, tag }) => (tag ? plainTag(tag) : id));
    for (const name of new Set(names)) this.count(`rule:${name ?? 'untagged'}`);
  }

  /** Every output finds a broken line. Without the output in its id, the line is kept once. */
  private addDeadLetter(
    { id, lines, receivedAt }: Entry,
    index: number,
    why: string,
    output?: string,
  ): void {
    this.deadLetters.push({
      id: [id, index, ...(output ? [output] : [])].join('.'),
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

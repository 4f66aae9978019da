import { MINUTE, SECOND } from '@amba/common';
import { EventEmitter, once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setImmediate as breathe } from 'node:timers/promises';
import * as z from 'zod';
import type { Account } from './account.ts';
import { FIELD_PARAMETERS, selectionOf } from './fields.ts';
import { Subscriber } from './subscriber.ts';
import { streamLine } from './render.ts';
import { accept, invalid, refuse } from './replies.ts';
import type { Timeline } from './timeline.ts';
import type { Tweet } from './tweet.ts';
import type { Usage } from './usage.ts';

export interface StreamOptions {
  readonly keepAliveMs: number;
  readonly backfill: boolean;
  readonly gzip: boolean;
  /** Bytes for the first connection. */
  readonly replay?: Buffer;
}

export interface BurstResult {
  sent: number;
  /** The first and last write, on the clock of a tweet's `sentAt`. */
  startedAt: number;
  finishedAt: number;
}

interface Batch {
  readonly bytes: Buffer;
  readonly sequences: number[];
}

const BATCH_TWEETS = 50;

const streamQuery = z.strictObject({
  backfill_minutes: z.coerce.number().int().min(0).max(5).optional(),
  ...FIELD_PARAMETERS.tweet,
});

/** Posts tweets, and writes them to the one connection if there is one. */
export class Stream {
  subscriber?: Subscriber;
  /** Until then X goes on counting a connection that is gone. */
  ghostUntil = 0;
  private replay?: Buffer;
  private ticker?: NodeJS.Timeout;
  private readonly events = new EventEmitter();

  constructor(
    private readonly options: StreamOptions,
    private readonly account: Account,
    private readonly timeline: Timeline,
    private readonly usage: Usage,
  ) {
    this.replay = options.replay;
  }

  connect(query: unknown, response: ServerResponse): void {
    const { keepAliveMs, backfill, gzip } = this.options;
    const { backfill_minutes: minutes, ...fields } = accept(streamQuery, query);
    if (minutes !== undefined && !backfill) {
      invalid('backfill_minutes', 'Stream is not authorized to use backfill_minutes parameter');
    }
    if (this.usage.isCapped) refuse('usage-capped');
    if (this.account.rules.length === 0) refuse('no-rules');
    if (this.isTaken) refuse('too-many-connections');

    const offered = response.req.headers['accept-encoding']?.includes('gzip') ?? false;
    const subscriber = new Subscriber(
      response,
      selectionOf(fields, 'tweet'),
      keepAliveMs,
      gzip && offered,
    );
    this.subscriber = subscriber;
    response.once('close', () => {
      if (this.subscriber === subscriber) this.subscriber = undefined;
    });
    if (this.replay) void this.sendAll(subscriber, inWholeLines(this.replay));
    this.replay = undefined;
    if (minutes) void this.sendAll(subscriber, this.backfill(subscriber, minutes));
    this.events.emit('connect');
  }

  /** Ends the connection, real or ghost, and says whether there was one. */
  terminate(): boolean {
    const wasTaken = this.isTaken;
    this.subscriber?.reset();
    this.subscriber = undefined;
    this.ghostUntil = 0;
    return wasTaken;
  }

  setRate(perSecond: number): void {
    clearInterval(this.ticker);
    if (perSecond === 0) return;
    let [owed, lastAt] = [0, performance.now()];
    const tick = (): void => {
      const now = performance.now();
      // At most two seconds' worth, so that a laptop that wakes up does not flood.
      owed += (Math.min(now - lastAt, 2 * SECOND) * perSecond) / SECOND;
      lastAt = now;
      const due = Math.round(owed);
      owed -= due;
      this.publish(due);
    };
    this.ticker = setInterval(tick, Math.min(SECOND, Math.max(2, SECOND / perSecond)));
  }

  async post(count: number): Promise<string[]> {
    const batches = await inBatches(count, (size) => this.publish(size).map(({ id }) => id));
    return batches.flat();
  }

  async burst(count: number): Promise<BurstResult> {
    while (!this.subscriber?.flowing) await once(this.events, 'connect');
    const { subscriber } = this;
    const batches = await inBatches(count, (size) => toBatch(subscriber, this.create(size)));
    const startedAt = preciseNow();
    const sent = await this.sendAll(subscriber, batches);
    return { sent, startedAt, finishedAt: preciseNow() };
  }

  /** Posts a tweet, of which the connection gets only the first half. */
  cutLine(): void {
    if (!this.subscriber) return;
    const { bytes } = toBatch(this.subscriber, this.create(1));
    this.subscriber.cut(bytes.subarray(0, bytes.length >> 1));
  }

  private get isTaken(): boolean {
    return this.subscriber !== undefined || Date.now() < this.ghostUntil;
  }

  private create(count: number): Tweet[] {
    return this.timeline.post(count, this.account.rules, Date.now());
  }

  private publish(count: number): Tweet[] {
    const tweets = this.create(count);
    if (tweets.length > 0 && this.subscriber?.flowing) {
      void this.send(this.subscriber, toBatch(this.subscriber, tweets));
    }
    return tweets;
  }

  private *backfill(subscriber: Subscriber, minutes: number): Generator<Batch> {
    const at = Date.now() - minutes * MINUTE;
    const { end } = this.timeline;
    for (let from = this.timeline.firstSince(at); from < end; from += BATCH_TWEETS) {
      yield toBatch(subscriber, [
        ...this.timeline.between(from, Math.min(from + BATCH_TWEETS, end)),
      ]);
    }
  }

  private async sendAll(subscriber: Subscriber, batches: Iterable<Batch>): Promise<number> {
    let sent = 0;
    for (const batch of batches) {
      if (!(await this.send(subscriber, batch))) break;
      sent += batch.sequences.length;
      await breathe();
    }
    return sent;
  }

  private async send(subscriber: Subscriber, { bytes, sequences }: Batch): Promise<boolean> {
    const sentAt = preciseNow();
    if (!(await subscriber.write(bytes))) return false;
    for (const sequence of sequences) this.timeline.markSent(sequence, sentAt);
    this.usage.add(sequences.length);
    if (this.usage.isCapped) subscriber.close();
    return true;
  }
}

/** Lets other requests be served between the batches. */
async function inBatches<T>(count: number, make: (size: number) => T): Promise<T[]> {
  const batches: T[] = [];
  for (let left = count; left > 0; left -= BATCH_TWEETS) {
    batches.push(await breathe(make(Math.min(left, BATCH_TWEETS))));
  }
  return batches;
}

/** Keep-alives and live tweets go between the writes, so none may end inside a line. */
function* inWholeLines(bytes: Buffer): Generator<Batch> {
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf('\n', start + 2 ** 16) + 1 || bytes.length;
    yield { bytes: bytes.subarray(start, end), sequences: [] };
  }
}

function toBatch({ selection }: Subscriber, tweets: Tweet[]): Batch {
  const bytes = Buffer.concat(tweets.map((tweet) => Buffer.from(streamLine(tweet, selection))));
  return { bytes, sequences: tweets.map((tweet) => tweet.sequence) };
}

function preciseNow(): number {
  return performance.timeOrigin + performance.now();
}

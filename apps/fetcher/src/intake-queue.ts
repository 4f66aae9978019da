import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SECOND, sleep } from '@amba/common';
import {
  append,
  Connection,
  noteCause,
  RedisError,
  type Activity,
  type Arrival,
  type Coverage,
  type Intake,
  type Received,
} from '@amba/redis';
import { recurring, type Worker } from '@amba/worker';

/** What one read from X brought. A keep-alive brings no lines, and still extends the coverage. */
export interface Read {
  lines: Buffer[];
  tweets: number;
  at: number;
  coverage?: Coverage;
}

/** Why there is no connection. It waits its turn, behind the reads of the connection that ended. */
interface Cause {
  cause: string;
  certain: boolean;
}

const WRITE_BYTES = 1024 * 1024;
const SLOW_DOWN_BYTES = 4 * WRITE_BYTES;
const OVERHEAD_BYTES = 200;
const RETRY_MS = 250;

/** Carries lines to Redis in order, and holds them, up to a bound, while Redis does not take them. */
export class IntakeQueue extends EventEmitter<{ work: []; room: [] }> {
  /** As Redis last counted them. Those still held here come on top. */
  counted: Received = { today: 0, thisMonth: 0 };
  heldTweets = 0;
  private heldBytes = 0;
  private readonly items: (Read | Cause)[] = [];
  private readonly redis: Connection;
  private refusal: { reason: string; full: boolean } | undefined;
  private closed = false;

  constructor(private readonly worker: Worker) {
    super();
    this.redis = new Connection(worker.config);
  }

  get holding(): Activity['holding'] {
    return this.refusal && { ...this.refusal, bytes: this.heldBytes };
  }

  get heldLines(): Buffer[] {
    return this.items.flatMap((item) => ('cause' in item ? [] : item.lines));
  }

  get overflowing(): boolean {
    return this.heldBytes >= this.worker.config.fetcher.queueSize;
  }

  /** True while Redis works but X sends faster still. The socket can then wait for `room`. */
  get crowded(): boolean {
    const limit = Math.min(SLOW_DOWN_BYTES, this.worker.config.fetcher.queueSize / 2);
    return !this.refusal && this.heldBytes >= limit;
  }

  push(item: Read | Cause): void {
    this.items.push(item);
    this.count(item, 1);
    if (this.items.length === 1) this.emit('work');
  }

  /** Makes `run` return as soon as everything is written. */
  close(): void {
    this.closed = true;
    this.emit('work');
  }

  async run(): Promise<void> {
    const loop = this.worker.loop();
    const warn = recurring(this.worker.log, 'holding lines in memory until Redis takes them');
    while (this.items.length > 0 || !this.closed) {
      if (this.items.length === 0) {
        loop.expect(Infinity);
        await once(this, 'work');
        // One network read can arrive as many chunks, all within this turn of the event loop.
        await nextTurn();
        continue;
      }
      loop.expect(this.worker.config.redis.timeout);
      try {
        const written = await this.writeFirstItems();
        for (const item of this.items.splice(0, written)) this.count(item, -1);
        this.refusal = undefined;
      } catch (error) {
        if (!(error instanceof RedisError)) throw error;
        this.refusal = { reason: this.worker.explain(error), full: error.full };
        warn(this.refusal.reason);
      }
      if (!this.crowded) this.emit('room');
      if (this.refusal) await sleep(RETRY_MS);
    }
  }

  private async writeFirstItems(): Promise<number> {
    const [first] = this.items;
    if (first && 'cause' in first) {
      await noteCause(this.redis, first.cause, first.certain);
      return 1;
    }
    // Two connections never share a write, since a cause always stands between them.
    const reads: Read[] = [];
    let bytes = 0;
    for (const item of this.items) {
      if ('cause' in item || bytes >= WRITE_BYTES) break;
      reads.push(item);
      bytes += sizeOf(item);
    }
    this.counted = await append(this.redis, merge(reads));
    return reads.length;
  }

  private count(item: Read | Cause, sign: 1 | -1): void {
    if ('cause' in item) return;
    this.heldBytes += sign * sizeOf(item);
    this.heldTweets += sign * item.tweets;
  }
}

function sizeOf({ lines }: Read): number {
  return lines.reduce((sum, line) => sum + line.length, OVERHEAD_BYTES);
}

function merge(reads: Read[]): Intake {
  const arrivals: Arrival[] = [];
  const intake: Intake & { paid: number } = { arrivals, paid: 0 };
  for (const { lines, tweets, at, coverage } of reads) {
    // Events state their time of receipt to the second, so reads of one second can share entries.
    const last = arrivals.at(-1);
    const sameSecond = last && Math.floor(last.receivedAt / SECOND) === Math.floor(at / SECOND);
    if (sameSecond) for (const line of lines) last.lines.push(line);
    else arrivals.push({ lines: [...lines], source: 'live', receivedAt: at });
    intake.paid += tweets;
    if (tweets > 0) intake.lastTweetAt = at;
    if (coverage) intake.coverage = { ...(intake.coverage ?? coverage), until: coverage.until };
  }
  return intake;
}

import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { SECOND, sleep } from '@amba/common';
import type { GapCause } from '@amba/gaps';
import type { Activity } from '@amba/health';
import type { Arrival, Intake, Read } from '@amba/ports';
import { RedisError, type Store } from '@amba/redis';
import type { Received } from '@amba/spending';
import { recurring, type CommonPorts, type Loop } from '@amba/worker';

type IntakePorts = CommonPorts & Pick<Store, 'append' | 'noteCause' | 'readReceived'>;

interface TimedRead extends Read {
  at: number;
}

/** A gap's cause waits its turn, behind the reads of the connection that ended. */
type Item = TimedRead | GapCause;

const WRITE_BYTES = 1024 * 1024;
const SLOW_DOWN_BYTES = 4 * WRITE_BYTES;
const OVERHEAD_BYTES = 200;
const RETRY_MS = 250;

/** Carries lines to Redis in order, and holds them, up to a bound, while Redis does not take them. */
export class IntakeQueue {
  private readonly events = new EventEmitter<{ work: []; room: [] }>();
  private readonly items: Item[] = [];
  private counted: Received = { today: 0, thisMonth: 0 };
  private heldTweets = 0;
  private heldBytes = 0;
  private refusal: RedisError | undefined;
  private closed = false;
  private readonly writer = randomUUID();
  /** The reads of a write that Redis may have made without answering. */
  private unanswered: TimedRead[] | undefined;
  private writes = 0;

  constructor(
    private readonly ports: IntakePorts,
    private readonly settings: { queueSize: number; redisTimeout: number },
  ) {}

  /** What Redis last counted, and the tweets that are still held here. */
  get received(): Received {
    const { today, thisMonth } = this.counted;
    return { today: today + this.heldTweets, thisMonth: thisMonth + this.heldTweets };
  }

  get holding(): Activity['holding'] {
    const { refusal, heldBytes: bytes } = this;
    return refusal && { reason: refusal.message, full: refusal.kind === 'full', bytes };
  }

  get heldLines(): Buffer[] {
    return this.items.flatMap((item) => ('cause' in item ? [] : item.lines));
  }

  get overflowing(): boolean {
    return this.heldBytes >= this.settings.queueSize;
  }

  /** Redis works, but the source sends faster still. */
  private get crowded(): boolean {
    return (
      !this.refusal && this.heldBytes >= Math.min(SLOW_DOWN_BYTES, this.settings.queueSize / 2)
    );
  }

  async recount(): Promise<void> {
    this.counted = await this.ports.readReceived();
  }

  /** Takes in all that a source gives, at the pace of Redis for as long as Redis works. */
  async fill(reads: AsyncIterable<Read>, onRead: (read: Read) => void): Promise<void> {
    for await (const read of reads) {
      this.push({ ...read, at: this.ports.now() });
      onRead(read);
      if (this.crowded) await once(this.events, 'room');
    }
  }

  push(item: Item): void {
    this.items.push(item);
    this.count(item, 1);
    this.events.emit('work');
  }

  /** Makes `drain` return as soon as everything is written. */
  close(): void {
    this.closed = true;
    this.events.emit('work');
  }

  async drain(loop: Loop): Promise<void> {
    const warn = recurring(this.ports.log, 'holding lines in memory until Redis takes them');
    while (this.items.length > 0 || !this.closed) {
      if (this.items.length === 0) {
        loop.expect(Infinity);
        await once(this.events, 'work');
        continue;
      }
      loop.expect(this.settings.redisTimeout);
      try {
        const written = await this.writeFirstItems();
        for (const item of this.items.splice(0, written)) this.count(item, -1);
        this.refusal = undefined;
      } catch (error) {
        if (!(error instanceof RedisError)) throw error;
        this.refusal = error;
        warn(error.message);
      }
      if (!this.crowded) this.events.emit('room');
      if (this.refusal) await sleep(RETRY_MS);
    }
  }

  private async writeFirstItems(): Promise<number> {
    const [first] = this.items;
    if (first && 'cause' in first) {
      await this.ports.noteCause(first);
      return 1;
    }
    const reads = (this.unanswered ??= this.firstReads());
    const write = { writer: this.writer, number: this.writes };
    this.counted = await this.ports.append({ ...merge(reads), write });
    this.unanswered = undefined;
    this.writes++;
    return reads.length;
  }

  /** Two connections never share a write, since a cause always stands between them. */
  private firstReads(): TimedRead[] {
    const reads: TimedRead[] = [];
    let bytes = 0;
    for (const item of this.items) {
      if ('cause' in item || bytes >= WRITE_BYTES) break;
      reads.push(item);
      bytes += sizeOf(item);
    }
    return reads;
  }

  private count(item: Item, sign: 1 | -1): void {
    if ('cause' in item) return;
    this.heldBytes += sign * sizeOf(item);
    this.heldTweets += sign * item.tweets;
  }
}

function sizeOf({ lines }: Read): number {
  return lines.reduce((sum, line) => sum + line.length, OVERHEAD_BYTES);
}

function merge(reads: TimedRead[]): Intake {
  const arrivals: Arrival[] = [];
  const intake: Intake & { paid: number } = { arrivals, paid: 0 };
  for (const { lines, tweets, at, coverage, cutLine } of reads) {
    // Events state their time of receipt to the second, so reads of one second can share entries.
    const last = arrivals.at(-1);
    const sameSecond = last && Math.floor(last.receivedAt / SECOND) === Math.floor(at / SECOND);
    if (sameSecond) for (const line of lines) last.lines.push(line);
    else arrivals.push({ lines: [...lines], origin: 'live', receivedAt: at });
    intake.paid += tweets;
    if (tweets > 0) intake.lastTweetAt = at;
    if (cutLine) intake.cutLines = 1;
    if (coverage) intake.coverage = { ...(intake.coverage ?? coverage), until: coverage.until };
  }
  return intake;
}

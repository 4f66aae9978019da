import { describeError, sleep } from '@amba/common';
import { redactor, type Config } from '@amba/config';
import { Connection, sendReport, type Activity } from '@amba/redis';
import { recurring, type Logger } from './log.ts';
import { Loop } from './loop.ts';
import type { Assignment, Message } from './messages.ts';

/** What every role is given: its identity, its heartbeat and the signal to stop. */
export class Worker {
  readonly id: string;
  readonly config: Config;
  readonly memo: unknown;
  /** For small, quick commands. It also keeps the shared clock. */
  readonly redis: Connection;
  /** The role sets this to describe itself in each heartbeat. */
  activity: () => Activity = () => ({ state: 'starting' });
  private readonly loops: Loop[] = [];
  private readonly redact: (text: string) => string;
  private readonly warn: (cause: string) => void;

  constructor(
    { id, config, memo }: Assignment,
    readonly log: Logger,
    readonly signal: AbortSignal,
  ) {
    this.id = id;
    this.config = config;
    this.memo = memo;
    this.redis = new Connection(config);
    this.redact = redactor(config);
    this.warn = recurring(log, 'cannot send a heartbeat');
  }

  loop(): Loop {
    const loop = new Loop(this.config.monitor.stallAfter, this.signal, this.log);
    this.loops.push(loop);
    return loop;
  }

  /** An error in words that are safe to store, show and mail. */
  explain(error: unknown): string {
    return this.redact(describeError(error));
  }

  tellSupervisor(message: Message): void {
    // The callback takes the error of a closed channel, which stops this worker anyway.
    process.send?.(message, () => undefined);
  }

  async beat(): Promise<void> {
    const { stallAfter } = this.config.monitor;
    const dueInMs = Math.min(stallAfter, ...this.loops.map((loop) => loop.dueInMs));
    const dueAt = Math.round(this.redis.now() + dueInMs);
    const report = { ...this.activity(), id: this.id, pid: process.pid, dueAt };
    await sendReport(this.redis, report).catch((error) => this.warn(describeError(error)));
  }

  async keepBeating(): Promise<void> {
    for (;;) {
      await sleep(this.config.monitor.checkEvery);
      await this.beat();
    }
  }
}

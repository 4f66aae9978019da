import { describeError, VERSION } from '@amba/common';
import { redactor, type Config } from '@amba/config';
import type { Activity } from '@amba/health';
import type { Log } from '@amba/ports';
import { Connection, lease, sendHeartbeat } from '@amba/redis';
import { Leadership } from './leadership.ts';
import { checkLog, recurring, type Logger } from './log.ts';
import { Loop } from './loop.ts';
import type { Assignment, Message } from './messages.ts';

/** The ports that nearly every loop needs. */
export interface CommonPorts {
  /** The time that all workers share. */
  now: () => number;
  /** An error in words that are safe to store, show and mail. */
  explain: (error: unknown) => string;
  log: Log;
}

/** What a role's `main.ts` builds its ports from. Loops never get this whole. */
export class Worker {
  readonly id: string;
  readonly config: Config;
  readonly memo: unknown;
  /** For small, quick commands. It also keeps the shared clock. */
  readonly redis: Connection;
  /** The role sets this to describe itself in each heartbeat. */
  activity: () => Activity = () => ({ state: 'starting' });
  private readonly loops: Loop[] = [];
  private beatAt = performance.now();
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

  get common(): CommonPorts {
    return { now: this.redis.now, explain: this.explain, log: this.log };
  }

  loop(): Loop {
    const loop = new Loop(this.config.monitor.stallAfter, this.signal, this.log);
    this.loops.push(loop);
    return loop;
  }

  /** The lease is held under the worker's id, so that a restarted process has it again at once. */
  leadership(job: string): Leadership {
    return new Leadership(lease(this.redis, job, this.id, this.config.monitor.stallAfter));
  }

  readonly explain = (error: unknown): string => this.redact(describeError(error));

  tellSupervisor(message: Message): void {
    // The callback takes the error of a closed channel, which stops this worker anyway.
    process.send?.(message, () => undefined);
  }

  /** Call every `checkEvery`, and whenever there is news. */
  async beat(): Promise<void> {
    // Time in which the whole process stood still, as in a sleeping laptop, is no loop's fault.
    const stoodStillMs = performance.now() - this.beatAt - this.config.monitor.checkEvery;
    this.beatAt = performance.now();
    if (stoodStillMs > 0) for (const loop of this.loops) loop.extend(stoodStillMs);
    // A flag and not a time, since a heartbeat can wait long in a Redis that hangs.
    const stuck = this.loops.some((loop) => loop.dueInMs < 0);
    const activity = JSON.parse(this.redact(JSON.stringify(this.activity()))) as Activity;
    if (this.signal.aborted) activity.state = 'stopping';
    const own = { id: this.id, pid: process.pid, stuck, logProblem: checkLog(this.log) };
    await sendHeartbeat(this.redis, { ...activity, ...own, version: VERSION }).catch((error) =>
      this.warn(describeError(error)),
    );
  }
}

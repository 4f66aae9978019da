import { duration, MINUTE, SECOND, sleep } from '@amba/common';
import type { Status } from '@amba/health';
import { readNewGaps, withRedis } from '@amba/redis';
import { isRunning } from './processes.ts';
import type { Rig } from './rig.ts';
import { OUTPUTS } from './settings.ts';

/** Slower than a test's polling, since the suite shares its cores with what it measures. */
const POLL_MS = 200;
/** Many times what is usual, since the machine may be busy with other work. */
const RECOVERY_LIMIT_MS = 3 * MINUTE;

/** The collector did not come back by itself. */
export class Stuck extends Error {}

/** Waits for the collector. It compares none of the collector's times with ours, since those may step. */
export class Recovery {
  /** As the collector first set them. */
  private rules?: string;

  constructor(
    private readonly rig: Rig,
    private readonly signal: AbortSignal,
  ) {}

  /** Waits until the rules are right, every worker is well, and new tweets have left every output. */
  async recover(): Promise<Status> {
    const { x, pipeline } = this.rig;
    await this.waitFor('a connection to X with the right rules', async () => {
      const { connected, rules } = await x.stats();
      const values = String(rules.map(({ value }) => value).sort());
      return connected && values === (this.rules ??= values);
    });
    const before = await this.waitFor('the status', () => pipeline.status());
    const behind = new Set<string>(OUTPUTS);
    return this.waitFor('well workers that deliver', async () => {
      const status = await pipeline.status();
      if (status.lastTweetAt === before.lastTweetAt) return false;
      for (const { name, state, backlog } of status.outputs.concat(status.collection ?? [])) {
        if (state === 'up' && backlog === 0) behind.delete(name);
      }
      return behind.size === 0 && this.crewIsWell(status) && status;
    });
  }

  /** Stops the posting, and waits until the collector has nothing left to search or deliver. */
  async drain(): Promise<void> {
    const { x, pipeline } = this.rig;
    await x.setRate(0);
    const quietAt = (await this.waitFor('the status', () => pipeline.status())).at + SECOND;
    await this.waitFor('the last gap and the last tweet', async () => {
      // In this order, each is sure to come after the work that the one before it may bring.
      const { workers } = await pipeline.status();
      // A keep-alive that comes this much later has no tweet behind it.
      const heard = workers.some(
        ({ state, lastByteAt = 0, detail }) =>
          state === 'streaming' && lastByteAt > quietAt && !detail,
      );
      const searched = (await withRedis(pipeline.config, readNewGaps)).length === 0;
      return heard && searched && (await pipeline.status()).backlog === 0;
    });
  }

  private crewIsWell({ workers }: Status): boolean {
    const states = [...this.rig.crew].map(({ workerPid }) => {
      const worker = workers.find(({ pid }) => pid === workerPid);
      return worker?.pid && isRunning(worker.pid) && !worker.detail ? worker.state : 'down';
    });
    const well = ['streaming', 'standby', 'idle', 'working', 'watching'];
    const led = states.includes('streaming') && states.includes('watching');
    return led && states.every((state) => well.includes(state));
  }

  private async waitFor<T>(what: string, look: () => Promise<T | false>): Promise<T> {
    const giveUpAt = Date.now() + RECOVERY_LIMIT_MS;
    while (Date.now() < giveUpAt) {
      this.signal.throwIfAborted();
      const ended = [...this.rig.crew].find((member) => member.ended);
      if (ended) throw new Stuck(`the supervisor of a ${ended.role} has ended`);
      const found = await look().catch(() => false as const);
      if (found) return found;
      await sleep(POLL_MS);
    }
    throw new Stuck(`waited ${duration(RECOVERY_LIMIT_MS)} in vain for ${what}`);
  }
}

import { describeError, MINUTE } from '@amba/common';
import type { Config } from '@amba/config';
import type { Document } from '@amba/ports';
import type { UsageReading } from '@amba/spending';
import type { CommonPorts, Loop } from '@amba/worker';
import { REQUEST_DEADLINE_MS, type XApi } from '@amba/x';

const READ_EVERY_MS = 5 * MINUTE;

export interface UsagePorts extends CommonPorts {
  api: Pick<XApi, 'usage'>;
  stored: Document<UsageReading>;
  leading(): boolean;
}

/** Asks X how much of the monthly cap is used. */
export class UsageReader {
  /** Why X gave no answer the last time. */
  problem: string | undefined;

  constructor(
    private readonly ports: UsagePorts,
    private readonly settings: Pick<Config, 'monitor' | 'redis' | 'x'>,
  ) {}

  async keepReading(loop: Loop): Promise<void> {
    const { ports } = this;
    const { monitor, redis, x } = this.settings;
    let readAt = 0;
    await loop.repeat(monitor.checkEvery, "cannot read the account's usage", async () => {
      if (!ports.leading() || performance.now() < readAt) return;
      readAt = performance.now() + READ_EVERY_MS * x.timeScale;
      loop.expect(REQUEST_DEADLINE_MS + redis.timeout);
      const usage = await ports.api.usage().catch((error: unknown) => {
        this.problem = describeError(error);
        throw error;
      });
      this.problem = undefined;
      await ports.stored.save({ ...usage, at: ports.now() });
    });
  }
}

import { MINUTE } from '@amba/common';
import { storedUsage } from '@amba/spending';
import type { Worker } from '@amba/worker';
import { REQUEST_DEADLINE_MS, XApi } from '@amba/x';

const READ_EVERY_MS = 5 * MINUTE;

/** Asks X how much of the monthly cap is used. */
export async function keepReadingUsage(
  worker: Worker,
  leading: () => boolean,
  onResult: (problem?: string) => void,
): Promise<void> {
  const { config, redis, signal } = worker;
  if (!config.x.token) return;
  const api = new XApi(config, signal);
  const loop = worker.loop();
  let readAt = 0;
  await loop.repeat(config.monitor.checkEvery, "cannot read the account's usage", async () => {
    if (!leading() || performance.now() < readAt) return;
    readAt = performance.now() + READ_EVERY_MS * config.x.timeScale;
    loop.expect(REQUEST_DEADLINE_MS + config.redis.timeout);
    const usage = await api.usage().catch((error: unknown) => {
      onResult(worker.explain(error));
      throw error;
    });
    onResult();
    await storedUsage.save(redis, { ...usage, at: redis.now() });
  });
}

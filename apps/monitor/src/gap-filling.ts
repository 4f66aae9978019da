import { MINUTE } from '@amba/common';
import { fillGap, reasonToLeave, searchableAt, type Filler } from '@amba/gaps';
import { viewGap } from '@amba/health';
import { Connection, readNewGaps, saveGap, type Gap } from '@amba/redis';
import type { Worker } from '@amba/worker';
import { REQUEST_DEADLINE_MS, XApi, XError } from '@amba/x';

/** Searches for the tweets of each new gap, as far as the configuration allows unasked. */
export async function keepFillingGaps(worker: Worker, leading: () => boolean): Promise<void> {
  const { id, config, log, signal } = worker;
  const loop = worker.loop();
  // Pages are large, and must not hold up the heartbeat's connection.
  const redis = new Connection(config);
  const pause = async (durationMs: number): Promise<void> => {
    await loop.sleep(durationMs);
    loop.expect(4 * REQUEST_DEADLINE_MS);
  };
  const filler: Filler = { id, config, redis, api: new XApi(config, signal), signal, pause };

  await loop.repeat(2 * config.monitor.checkEvery, 'cannot fill a gap yet', async () => {
    if (!leading()) return;
    const toSearch: Gap[] = [];
    for (const gap of await readNewGaps(worker.redis)) {
      const left = config.x.token ? reasonToLeave(gap, config) : 'the monitor has no bearer token';
      if (left) await saveGap(redis, { ...gap, left });
      else toSearch.push(gap);
    }
    for (const gap of toSearch) {
      if (worker.redis.now() < searchableAt(gap, config) || !leading()) continue;
      await pause(0);
      const filled = await fillGap(filler, gap.id, config.gaps.autoFillTweets).catch(
        async (error: unknown) => {
          if (error instanceof XError) await pause(MINUTE * config.x.timeScale);
          throw error;
        },
      );
      if (filled) log.info(viewGap(filled, redis.now()), 'searched a gap');
    }
  });
}

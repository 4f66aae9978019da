import { readArchives, reportCounts } from '@amba/archives';
import { SECOND, UserError } from '@amba/common';
import { tweets } from '@amba/health';
import { append, RedisError, waitForRoom, withRedis, type Snapshot } from '@amba/redis';
import { targetConfig, type TargetFlags } from '../running.ts';

const EXPLAIN_AFTER_MS = 10 * SECOND;

export async function importArchives(files: string[], flags: TargetFlags): Promise<number> {
  return withRedis(targetConfig(flags), async (redis) => {
    await redis.syncClock();
    let queued = 0;
    try {
      const counts = await readArchives(files.length > 0 ? files : ['-'], async (items) => {
        await waitForRoom(redis, explainLongWait());
        const lines = items.map(({ line }) => line);
        await append(redis, { arrivals: [{ lines, source: 'import', receivedAt: redis.now() }] });
        queued += lines.length;
      });
      return reportCounts(counts, { queued });
    } catch (error) {
      if (!(error instanceof RedisError)) throw error;
      const advice = 'Import again: recent repeats are dropped.';
      throw new UserError(`${error.message}\nStopped after queueing ${tweets(queued)}. ${advice}`);
    }
  });
}

function explainLongWait(): (snapshot: Snapshot) => void {
  let explainAt = performance.now() + EXPLAIN_AFTER_MS;
  return ({ backlog }) => {
    if (performance.now() < explainAt) return;
    explainAt = Infinity;
    console.error(
      `Waiting for the parsers to deliver ${tweets(backlog)}. See "amba-twitter status".`,
    );
  };
}

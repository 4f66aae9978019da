import { existsSync } from 'node:fs';
import { readStoredCoveredUntil, readStoredGaps, type Collection } from '@amba/collection';
import { collectionPath, type Config } from '@amba/config';
import { viewGap, type GapView } from '@amba/gaps';
import { judgeWorkers, openGap } from '@amba/health';
import { readAllGaps, readSnapshot, RedisError, withRedis } from '@amba/redis';
import { usingCollection } from '../collection.ts';

interface GapsRead {
  at: number;
  gaps: GapView[];
}

/** Every gap: from Redis, or from the collection while the pipeline is stopped. */
export async function readGaps(config: Config): Promise<GapsRead> {
  const hasCollection = existsSync(collectionPath(config));
  if (config.redis.url || !hasCollection) {
    try {
      return await fromRedis(config);
    } catch (error) {
      if (!(error instanceof RedisError && hasCollection)) throw error;
      console.error(`${error.message}\nThese are the gaps that the collection last heard of.`);
    }
  }
  return usingCollection(config, fromCollection);
}

async function fromRedis(config: Config): Promise<GapsRead> {
  const [snapshot, stored] = await withRedis(config, (redis) =>
    Promise.all([readSnapshot(redis), readAllGaps(redis)]),
  );
  const { at } = snapshot;
  const open = openGap(snapshot, judgeWorkers(snapshot, config.monitor));
  return { at, gaps: [...stored.map((gap) => viewGap(gap, at)), ...open] };
}

function fromCollection(collection: Collection): GapsRead {
  const at = Date.now();
  const coverage = {
    until: readStoredCoveredUntil(collection),
    cause: 'the pipeline is not running',
  };
  const stored = readStoredGaps(collection).map((gap) => viewGap(gap, at));
  return { at, gaps: [...stored, ...openGap({ coverage }, [])] };
}

import { statfs } from 'node:fs/promises';
import { CollectionThread } from '@amba/collection';
import { withDeadline } from '@amba/common';
import { keptCollection, type Config } from '@amba/config';
import { readAllGaps, readRuleHistory, readSnapshot, type Connection } from '@amba/redis';
import { CollectionKeeper, type CollectionPorts } from './collection-keeper.ts';

/** Nothing if the pipeline keeps no collection. Its reads are large, so give it its own connection. */
export function collectionKeeper(config: Config, redis: Connection): CollectionKeeper | undefined {
  const collection = keptCollection(config);
  if (!collection) return undefined;
  const { path } = collection;
  const { timeoutMs } = config.kafka;
  const ports: CollectionPorts = {
    thread: new CollectionThread({ path, timeoutMs }),
    readDisk: () => withDeadline(readDisk(path), timeoutMs, 'the disk'),
    readSnapshot: () => readSnapshot(redis),
    readAllGaps: () => readAllGaps(redis),
    readRuleHistory: () => readRuleHistory(redis),
    now: redis.now,
  };
  return new CollectionKeeper(ports, {
    ...collection,
    everyMs: 2 * config.monitor.checkEvery,
    longestStepMs: timeoutMs + 3 * config.redis.timeout,
  });
}

async function readDisk(path: string): ReturnType<CollectionPorts['readDisk']> {
  try {
    const { bavail, blocks, bsize } = await statfs(path);
    return { freeBytes: bavail * bsize, totalBytes: blocks * bsize };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

import type { ServerInfo } from '@amba/health';
import type { Connection, RedisError } from './connection.ts';

/** Reads INFO, which hosted servers allow where they deny CONFIG. A login may lack it too. */
export async function readServerInfo(redis: Connection): Promise<ServerInfo> {
  const info = await redis
    .run((client) => client.info())
    .catch(async (error: RedisError) => {
      if (error.kind !== 'refused') throw error;
      // This fails too if the refusal was not about INFO, as with a wrong password.
      await redis.syncClock();
    });
  if (info === undefined) return { limitBytes: 0 };
  const field = (name: string): string => new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1] ?? '';
  return {
    version: field('redis_version'),
    usedBytes: Number(field('used_memory')) - Number(field('mem_not_counted_for_evict')),
    limitBytes: Number(field('maxmemory')) || Number(field('total_system_memory')),
    evictionPolicy: field('maxmemory_policy'),
    appendOnly: field('aof_enabled') === '1',
  };
}

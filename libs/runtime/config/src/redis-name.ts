import type { Config } from './config.ts';

/**
 * Tells apart the Redis databases of pipelines that share a data folder. It leaves out what can
 * change: the login, and the port of the Redis that `up` starts, which takes any free one.
 */
export function redisName({ redis }: Pick<Config, 'redis'>): string | undefined {
  if (redis.bundled) return 'bundled';
  if (!redis.url) return undefined;
  const { hostname, port, pathname } = new URL(redis.url);
  return `${hostname}:${port || 6379}/${Number(pathname.slice(1))}`;
}

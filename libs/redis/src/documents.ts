import type { Connection } from './connection.ts';
import { KEYS } from './keys.ts';

/** A JSON value that one worker owns and that outlives its process. */
export interface Document<T> {
  read(redis: Connection): Promise<T | undefined>;
  save(redis: Connection, value: T): Promise<void>;
}

export function document<T>(name: 'pacing' | 'alerts' | 'usage'): Document<T> {
  return {
    async read(redis) {
      const json = await redis.run((client) => client.hget(KEYS.documents, name));
      return json ? (JSON.parse(json) as T) : undefined;
    },
    save: (redis, value) => redis.write(['HSET', KEYS.documents, name, JSON.stringify(value)]),
  };
}

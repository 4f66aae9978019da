import type { Document } from '@amba/ports';
import type { Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export function document<T>(redis: Connection, name: 'pacing' | 'alerts' | 'usage'): Document<T> {
  return {
    async read() {
      const json = await redis.run((client) => client.hget(KEYS.documents, name));
      return json ? (JSON.parse(json) as T) : undefined;
    },
    save: (value) => redis.write(['HSET', KEYS.documents, name, JSON.stringify(value)]),
  };
}

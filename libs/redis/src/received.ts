import { isoDate } from '@amba/common';
import type { Received } from '@amba/spending';
import type { Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export function periods(at: number): [day: string, month: string] {
  const day = isoDate(at);
  return [day, day.slice(0, 7)];
}

export async function readReceived(redis: Connection): Promise<Received> {
  const counts = await redis.run((client) => client.hmget(KEYS.received, ...periods(redis.now())));
  return { today: Number(counts[0]), thisMonth: Number(counts[1]) };
}

import { isoDate } from '@amba/common';
import type { Received } from '@amba/spending';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export function periods(at: number): [day: string, month: string] {
  const day = isoDate(at);
  return [day, day.slice(0, 7)];
}

export async function readReceived(redis: Connection): Promise<Received> {
  const counts = await redis.run((client) => client.hmget(KEYS.received, ...periods(redis.now())));
  return { today: Number(counts[0]), thisMonth: Number(counts[1]) };
}

const RAISE = lua(`
for at = 1, 3, 2 do
  local counted = tonumber(redis.call('HGET', '${KEYS.received}', ARGV[at]) or 0)
  redis.call('HSET', '${KEYS.received}', ARGV[at], math.max(counted, tonumber(ARGV[at + 1])))
end`);

/** Makes the counts at least these. */
export async function raiseReceived(redis: Connection, least: Received): Promise<void> {
  const [day, month] = periods(redis.now());
  await redis.script(RAISE, [day, least.today, month, least.thisMonth]);
}

import type { Order, Heartbeat, WorkerRecord } from '@amba/health';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

const BEAT = lua(`
redis.call('HSETNX', '${KEYS.totals}', 'createdAt', now)
local orders = {}
for at = 2, #ARGV, 2 do
  local id = ARGV[at]
  redis.call('HSET', ARGV[1], id, '{"beatAt":' .. now .. ',' .. string.sub(ARGV[at + 1], 2))
  if ARGV[1] == '${KEYS.workers}' then
    orders[at / 2] = redis.call('HGET', '${KEYS.orders}', id)
    if orders[at / 2] then redis.call('HDEL', '${KEYS.orders}', id) end
  end
end
return {now, orders}`);

async function beat(
  redis: Connection,
  key: string,
  records: { id: string }[],
): Promise<(string | null)[]> {
  const pairs = records.flatMap((record) => [record.id, JSON.stringify(record)]);
  const askedAt = performance.now();
  const [now, orders] = await redis.script<[number, (string | null)[]]>(BEAT, [key, ...pairs]);
  redis.setClock(now, askedAt);
  return orders;
}

export async function sendHeartbeat(
  redis: Connection,
  heartbeat: Omit<Heartbeat, 'beatAt'>,
): Promise<void> {
  await beat(redis, KEYS.heartbeats, [heartbeat]);
}

/** A supervisor's heartbeat. Takes the order that waits for each worker, if there is one. */
export async function sendWorkerRecords(
  redis: Connection,
  workers: Omit<WorkerRecord, 'beatAt'>[],
): Promise<(Order | undefined)[]> {
  const orders = await beat(redis, KEYS.workers, workers);
  return orders.map((json) => (json ? (JSON.parse(json) as Order) : undefined));
}

export async function orderRestart(redis: Connection, id: string, order: Order): Promise<void> {
  await redis.write(['HSET', KEYS.orders, id, JSON.stringify(order)]);
}

/** Removes the records of workers. Other parsers then take over their unfinished entries. */
export async function forgetWorkers(redis: Connection, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await redis.write(
    ...[KEYS.workers, KEYS.heartbeats, KEYS.orders].map((key) => ['HDEL', key, ...ids]),
  );
}

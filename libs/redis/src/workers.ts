import type { Order, Heartbeat, WorkerRecord, WorkerRestart } from '@amba/health';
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

const KEPT_RESTARTS = 20;

// A record can be damaged, and must then be removed all the same.
const FORGET = lua(`
for _, id in ipairs(ARGV) do
  pcall(function()
    for _, restart in ipairs(cjson.decode(redis.call('HGET', '${KEYS.workers}', id)).history) do
      restart.id = id
      redis.call('ZADD', '${KEYS.pastRestarts}', restart.at, cjson.encode(restart))
    end
  end)
  for _, key in ipairs({'${KEYS.workers}', '${KEYS.heartbeats}', '${KEYS.orders}'}) do
    redis.call('HDEL', key, id)
  end
end
redis.call('ZREMRANGEBYRANK', '${KEYS.pastRestarts}', 0, -${KEPT_RESTARTS + 1})`);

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

/** Removes the records of workers, but for their restarts. Other parsers take over their entries. */
export async function forgetWorkers(redis: Connection, ids: string[]): Promise<void> {
  if (ids.length > 0) await redis.script(FORGET, ids);
}

export async function readPastRestarts(redis: Connection): Promise<WorkerRestart[]> {
  const restarts = await redis.run((client) => client.zrange(KEYS.pastRestarts, '0', '-1'));
  return restarts.map((json) => JSON.parse(json) as WorkerRestart);
}

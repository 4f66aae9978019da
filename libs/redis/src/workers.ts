import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export const ROLES = ['fetcher', 'parser', 'monitor'] as const;
export type Role = (typeof ROLES)[number];

export interface Restart {
  at: number;
  kind: 'crash' | 'stall' | 'quiet' | 'operator';
  reason: string;
}

/** What a supervisor says of one worker. The id stays the same from one process to the next. */
export interface Slot {
  id: string;
  role: Role;
  host: string;
  /** Null between two processes. */
  pid: number | null;
  createdAt: number;
  startedAt: number;
  restarts: number;
  /** The latest restarts, oldest first. */
  history: Restart[];
  /** Why this process runs on an earlier configuration. */
  configProblem?: string;
  beatAt: number;
}

/** Why the fetcher has no connection. */
export interface Trouble {
  kind: string;
  /** True when only a person or the calendar can end it. */
  blocking: boolean;
  cause: string;
  remedy: string;
}

export interface OutputReport {
  /** When this parser last finished a batch, or found nothing to take. */
  progressAt: number;
  failure?: { since: number; message: string };
}

/** What a worker is doing, in its own words. */
export interface Activity {
  state:
    | 'starting'
    | 'standby'
    | 'connecting'
    | 'streaming'
    | 'backing-off'
    | 'blocked'
    | 'paused'
    | 'idle'
    | 'working'
    | 'waiting'
    | 'watching';
  trouble?: Trouble;
  /** Since when no connection to X has lasted. */
  failingSince?: number;
  retryAt?: number;
  lastByteAt?: number;
  /** Since when the fetcher has been connected, but for brief reconnections. */
  listeningSince?: number;
  /** Lines that the fetcher holds in memory because Redis does not take them. */
  holding?: { bytes: number; full: boolean; reason: string };
  /** Configured rules that X would not take. */
  rulesProblem?: string;
  outputs?: Record<string, OutputReport>;
  /** Why the monitor cannot read X's usage, or send its alerts. */
  usageProblem?: string;
  alertsProblem?: string;
}

/** A worker's heartbeat. */
export interface Report extends Activity {
  id: string;
  pid: number;
  beatAt: number;
  /** When the most overdue of its loops promised to come round again. */
  dueAt: number;
}

export interface Order extends Omit<Restart, 'at'> {
  /** Only this process is meant, so a late or second order does nothing. */
  pid: number | null;
}

const BEAT = lua(`
redis.call('HSETNX', '${KEYS.totals}', 'createdAt', now)
local orders = {}
for at = 2, #ARGV, 2 do
  local id = ARGV[at]
  redis.call('HSET', ARGV[1], id, '{"beatAt":' .. now .. ',' .. string.sub(ARGV[at + 1], 2))
  if ARGV[1] == '${KEYS.slots}' then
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
  const [now, orders] = await redis.script<[number, (string | null)[]]>(BEAT, [key, ...pairs]);
  redis.setClock(now);
  return orders;
}

export async function sendReport(redis: Connection, report: Omit<Report, 'beatAt'>): Promise<void> {
  await beat(redis, KEYS.reports, [report]);
}

/** A supervisor's heartbeat. Takes the order that waits for each slot, if there is one. */
export async function sendSlots(
  redis: Connection,
  slots: Omit<Slot, 'beatAt'>[],
): Promise<(Order | undefined)[]> {
  const orders = await beat(redis, KEYS.slots, slots);
  return orders.map((json) => (json ? (JSON.parse(json) as Order) : undefined));
}

export async function orderRestart(redis: Connection, id: string, order: Order): Promise<void> {
  await redis.write(['HSET', KEYS.orders, id, JSON.stringify(order)]);
}

/** Takes workers off the books. Other replicas then claim whatever they had in hand. */
export async function forgetWorkers(redis: Connection, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await redis.write(...[KEYS.slots, KEYS.reports, KEYS.orders].map((key) => ['HDEL', key, ...ids]));
}

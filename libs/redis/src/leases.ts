import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export interface Lease {
  name: string;
  holder: string;
  lengthMs: number;
}

const HOLD = lua(`
local holder = redis.call('GET', ARGV[1])
if holder and holder ~= ARGV[2] then return 0 end
redis.call('SET', ARGV[1], ARGV[2], 'PX', ARGV[3])
return 1`);

const RELEASE = lua(`
if redis.call('GET', ARGV[1]) == ARGV[2] then redis.call('DEL', ARGV[1]) end`);

/** Takes or renews the lease. False when another holds it. */
export async function holdLease(redis: Connection, lease: Lease): Promise<boolean> {
  return (await redis.script(HOLD, [KEYS.lease + lease.name, lease.holder, lease.lengthMs])) === 1;
}

export async function releaseLease(redis: Connection, lease: Lease): Promise<void> {
  await redis.script(RELEASE, [KEYS.lease + lease.name, lease.holder]);
}

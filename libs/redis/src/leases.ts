import type { Lease } from '@amba/ports';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

const HOLD = lua(`
local holder = redis.call('GET', ARGV[1])
if holder and holder ~= ARGV[2] then
  -- A clock that stepped back would keep a dead holder's lease for that much longer.
  if redis.call('PTTL', ARGV[1]) > 2 * ARGV[3] then redis.call('PEXPIRE', ARGV[1], ARGV[3]) end
  return 0
end
redis.call('SET', ARGV[1], ARGV[2], 'PX', ARGV[3])
return 1`);

const RELEASE = lua(`
if redis.call('GET', ARGV[1]) == ARGV[2] then redis.call('DEL', ARGV[1]) end`);

export function lease(redis: Connection, name: string, holder: string, lengthMs: number): Lease {
  const args = [KEYS.lease + name, holder, lengthMs];
  return {
    lengthMs,
    hold: async () => (await redis.script(HOLD, args)) === 1,
    // If Redis is away, the lease runs out by itself.
    release: () => redis.script<void>(RELEASE, args).catch(() => undefined),
  };
}

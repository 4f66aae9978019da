import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';
import { OUTPUT_NAMES } from './queue-names.ts';

// Each output is a consumer group of its own, so that one output cannot hold up or repeat another.

/** Lua: `groups()` lists the outputs' groups, each with the id at which its unfinished work starts. */
export const GROUPS = `
local function record(list)
  local fields = {}
  for at = 1, #list, 2 do fields[list[at]] = list[at + 1] end
  return fields
end
local function groups()
  local found = {}
  if redis.call('EXISTS', '${KEYS.lines}') == 0 then return found end
  for _, list in ipairs(redis.call('XINFO', 'GROUPS', '${KEYS.lines}')) do
    local group = record(list)
    if group.pending > 0 then
      group.from = redis.call('XPENDING', '${KEYS.lines}', group.name)[2]
    else
      local ms, sequence = string.match(group['last-delivered-id'], '(%d+)-(%d+)')
      group.from = ms .. '-' .. (sequence + 1)
    end
    table.insert(found, group)
  end
  return found
end`;

/** Lua: `trim()` frees the entries that every output has finished, and no others. */
export const TRIM = `${GROUPS}
local function earlier(a, b)
  local aMs, aSequence = string.match(a, '(%d+)-(%d+)')
  local bMs, bSequence = string.match(b, '(%d+)-(%d+)')
  if aMs ~= bMs then return tonumber(aMs) < tonumber(bMs) end
  return tonumber(aSequence) < tonumber(bSequence)
end
local function trim()
  local all, keepFrom = groups(), nil
  for _, group in ipairs(all) do
    if not keepFrom or earlier(group.from, keepFrom) then keepFrom = group.from end
  end
  if not keepFrom then return end
  redis.call('XTRIM', '${KEYS.lines}', 'MINID', keepFrom)
  if redis.call('XLEN', '${KEYS.lines}') > 0 then return end
  -- With the stream empty, lines that an output has not finished were deleted by someone else.
  local appended = tonumber(redis.call('HGET', '${KEYS.totals}', 'lines') or 0)
  for _, group in ipairs(all) do
    local counts = '${KEYS.output}' .. group.name
    local missing = appended - tonumber(redis.call('HGET', counts, 'finished') or 0)
    if missing ~= 0 and group.pending == 0 then
      redis.call('HSET', counts, 'finished', appended)
      if missing > 0 then
        redis.call('HINCRBY', counts, 'lost', missing)
        redis.call('HSET', counts, 'lostAt', now)
      end
    end
  end
end`;

const DECLARE = lua(`${TRIM}${OUTPUT_NAMES}
local retireAfterMs, finished = tonumber(ARGV[1]), nil
for _, name in ipairs(redis.call('HKEYS', '${KEYS.outputs}')) do
  local count = tonumber(redis.call('HGET', '${KEYS.output}' .. name, 'finished') or 0)
  finished = math.min(finished or count, count)
end
for at = 2, #ARGV do
  -- From 0, not from the end: whatever is still in the stream has not been delivered here.
  local created = redis.pcall('XGROUP', 'CREATE', '${KEYS.lines}', ARGV[at], '0', 'MKSTREAM')
  if created.err and not string.find(created.err, 'BUSYGROUP') then return created end
  redis.call('HSETNX', '${KEYS.output}' .. ARGV[at], 'finished', finished or 0)
  redis.call('HSET', '${KEYS.outputs}', ARGV[at], now)
end
local declared = redis.call('HGETALL', '${KEYS.outputs}')
for at = 1, #declared, 2 do
  local name = declared[at]
  if retireAfterMs > 0 and now - declared[at + 1] > retireAfterMs then
    local undelivered = (redis.call('HGET', '${KEYS.totals}', 'lines') or 0)
      - (redis.call('HGET', '${KEYS.output}' .. name, 'finished') or 0)
    redis.call('HSET', '${KEYS.totals}', 'retired', cjson.encode({name = outputNames()[name] or name, at = now, undelivered = undelivered}))
    redis.call('XGROUP', 'DESTROY', '${KEYS.lines}', name)
    redis.call('HDEL', '${KEYS.outputs}', name)
    redis.call('HDEL', '${KEYS.queues}', name)
    redis.call('UNLINK', '${KEYS.output}' .. name, '${KEYS.seen}' .. name, '${KEYS.seenBefore}' .. name, '${KEYS.intents}' .. name)
  end
end
trim()`);

/**
 * Creates the groups of all the outputs at once, so that none is trimmed past before it exists.
 * With `retireAfterMs`, it also drops outputs that no parser has declared for that long.
 */
export async function declareOutputs(
  redis: Connection,
  names: string[],
  retireAfterMs = 0,
): Promise<void> {
  await redis.script(DECLARE, [retireAfterMs, ...names]);
}

import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

// An output's queue is all that Redis keeps for it: its group, intents, remembered ids and counts.
// A queue keeps its name for life, so a rename moves nothing, and parsers that know the output by
// different names share its work as any replicas do.

export interface NamedOutput {
  readonly name: string;
  /** The same for outputs that write the same records to the same place. */
  readonly fingerprint: string;
  /** The queue that this parser already reads. */
  readonly queue?: string;
}

/** While parsers disagree, the one that started last names the output, until it is this silent. */
const NAME_LASTS_MS = 60_000;

/** Lua: `outputNames()` gives the name of each queue's output. Release 1.0.0 recorded none. */
export const OUTPUT_NAMES = `
local function outputNames()
  local names, stored = {}, redis.call('HGETALL', '${KEYS.queues}')
  for at = 1, #stored, 2 do names[stored[at]] = cjson.decode(stored[at + 1]).name end
  return names
end`;

const FIND = lua(`
local outputs, owners, queues = cjson.decode(ARGV[1]), {}, {}
for _, queue in ipairs(redis.call('HKEYS', '${KEYS.outputs}')) do owners[queue] = {name = queue} end
local stored = redis.call('HGETALL', '${KEYS.queues}')
for at = 1, #stored, 2 do owners[stored[at]] = cjson.decode(stored[at + 1]) end
for queue in pairs(owners) do queues[#queues + 1] = queue end
table.sort(queues)

local function likeness(output, queue)
  return (owners[queue].fingerprint == output.fingerprint and 4 or 0)
    + (queue == output.queue and 2 or 0) + (owners[queue].name == output.name and 1 or 0)
end
local found, taken = {}, {}
for wanted = 7, 1, -1 do
  for at, output in ipairs(outputs) do
    for _, queue in ipairs(queues) do
      if not found[at] and not taken[queue] and likeness(output, queue) == wanted then
        found[at], taken[queue] = queue, true
      end
    end
  end
end

local function save(queue, owner)
  owners[queue] = owner
  redis.call('HSET', '${KEYS.queues}', queue, cjson.encode(owner))
end
for at, output in ipairs(outputs) do
  if not found[at] then
    local queue, number = output.queue or output.name, 1
    while owners[queue] do
      number = number + 1
      queue = output.name .. '~' .. number
    end
    found[at], taken[queue], owners[queue] = queue, true, {}
  end
end
for at, output in ipairs(outputs) do
  local queue, owner = found[at], owners[found[at]]
  local agrees = owner.name == output.name and owner.fingerprint == output.fingerprint
  if agrees or not output.queue or math.abs(now - (owner.at or 0)) > ${NAME_LASTS_MS} then
    save(queue, {name = output.name, fingerprint = output.fingerprint, at = now})
    for _, other in ipairs(queues) do
      if not taken[other] and owners[other].name == output.name then
        owners[other].name = other .. ' (earlier)'
        save(other, owners[other])
      end
    end
  end
  -- So that it is not retired before this parser has declared it.
  if redis.call('HGET', '${KEYS.outputs}', queue) then
    redis.call('HSET', '${KEYS.outputs}', queue, now)
  end
end
return found`);

/**
 * A different queue for each of one parser's outputs. An output gets the queue with its
 * fingerprint, or else the one that the parser reads, the one with its name, or a new one.
 */
export function findQueues(redis: Connection, outputs: NamedOutput[]): Promise<string[]> {
  return redis.script(FIND, [JSON.stringify(outputs)]);
}

/** Between the names of queues, which Redis and dead letters use, and those that users know. */
export class QueueNames {
  private readonly outputs: Map<string, string>;

  constructor(outputsByQueue: Record<string, string>) {
    this.outputs = new Map(Object.entries(outputsByQueue));
  }

  outputOf(queue: string): string {
    return this.outputs.get(queue) ?? queue;
  }

  queueOf(output: string): string {
    return [...this.outputs].find(([, name]) => name === output)?.[0] ?? output;
  }
}

const READ = lua(`${OUTPUT_NAMES}
return cjson.encode(outputNames())`);

export async function readQueueNames(redis: Connection): Promise<QueueNames> {
  return new QueueNames(JSON.parse(await redis.script(READ)) as Record<string, string>);
}

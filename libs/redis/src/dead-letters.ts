import { COLLECTION, type DeadLetter, type Entry } from '@amba/ports';
import { lua, type Argument, type Connection } from './connection.ts';
import { TRIM } from './groups.ts';
import { KEYS } from './keys.ts';

/** Lua, with `TRIM`: what the scripts on dead letters share. */
export const DEAD_LETTERS = `${TRIM}
-- Whether this output, or with '' any output, has acknowledged the entry. The collection is no
-- such output, since it stores lines without reading them.
local knownGroups
local function isFinished(entry, output)
  knownGroups = knownGroups or groups()
  for _, group in ipairs(knownGroups) do
    local meant = output == group.name or (output == '' and group.name ~= '${COLLECTION}')
    if meant and not earlier(group['last-delivered-id'], entry)
      and #redis.call('XPENDING', '${KEYS.lines}', group.name, entry, entry, 1) == 0 then
      return true
    end
  end
end
-- The output, or '' for all, that has yet to get to a replayed copy of the letter.
local function awaitedBy(id)
  local entry, output = string.match(redis.call('HGET', '${KEYS.replays}', id) or '', '(%S+) (.*)')
  if not entry or #redis.call('XRANGE', '${KEYS.lines}', entry, entry) == 0 then return nil end
  if output ~= '' and redis.call('HEXISTS', '${KEYS.outputs}', output) == 0 then return nil end
  return not isFinished(entry, output) and output or nil
end
local function forgetLetter(id)
  redis.call('HDEL', '${KEYS.deadLetters}', id)
  redis.call('HDEL', '${KEYS.replays}', id)
end
-- Call before acknowledging. The arguments from \`first\` on are those of deadLetterArguments.
local function keepLetters(first, delivered)
  for _, id in ipairs(delivered or {}) do forgetLetter(id) end
  for at = first, #ARGV, 3 do
    -- Every output finds a broken line. The first keeps it, and it may be in a file by now.
    if ARGV[at + 2] == '' or not isFinished(ARGV[at + 2], '') then
      redis.call('HSET', '${KEYS.deadLetters}', ARGV[at], ARGV[at + 1])
    end
  end
end`;

/** For each letter: its id, its bytes, and its entry if every output makes the same letter of it. */
export function deadLetterArguments(letters: DeadLetter[], entries: Entry[]): Argument[] {
  const forAll = new Set(entries.flatMap(({ id, output }) => (output ? [] : id)));
  return letters.flatMap((letter) => {
    const [entryId = ''] = letter.id.split('.');
    const shared = !letter.output && forAll.has(entryId);
    return [letter.id, encodeDeadLetter(letter), shared ? entryId : ''];
  });
}

function encodeDeadLetter({ line, ...about }: DeadLetter): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(about)}\n`), line]);
}

function decodeDeadLetter(stored: Buffer): DeadLetter {
  const end = stored.indexOf('\n');
  const about = JSON.parse(stored.toString('utf8', 0, end)) as Omit<DeadLetter, 'line'>;
  return { ...about, line: stored.subarray(end + 1) };
}

const ADD = lua(`${DEAD_LETTERS}
keepLetters(1)`);

/** For a letter that belongs to no batch. */
export async function addDeadLetter(redis: Connection, letter: DeadLetter): Promise<void> {
  await redis.script(ADD, deadLetterArguments([letter], []));
}

export function oldestFirst(): (a: string, b: string) => number {
  return new Intl.Collator('en', { numeric: true }).compare;
}

/** The ids of the dead letters in Redis, oldest first. */
export async function listDeadLetters(redis: Connection): Promise<string[]> {
  return (await redis.run((client) => client.hkeys(KEYS.deadLetters))).sort(oldestFirst());
}

function* inPages<T>(items: T[]): Generator<T[]> {
  const PAGE = 50;
  for (let at = 0; at < items.length; at += PAGE) yield items.slice(at, at + PAGE);
}

/** Reads the named letters a few at a time, since each can be large. */
export async function* readDeadLetters(
  redis: Connection,
  ids: string[],
): AsyncGenerator<DeadLetter[]> {
  for (const page of inPages(ids)) {
    const stored = await redis.run((client) => client.hmgetBuffer(KEYS.deadLetters, ...page));
    yield stored.flatMap((letter) => (letter ? [decodeDeadLetter(letter)] : []));
  }
}

const PURGE = lua(`${DEAD_LETTERS}
for _, id in ipairs(ARGV) do forgetLetter(id) end`);

export async function purgeDeadLetters(redis: Connection, ids: string[]): Promise<void> {
  for (const page of inPages(ids)) await redis.script(PURGE, page);
}

// The stream gets a copy. The letter stays until the script that acknowledges its delivery.
const REPLAY = lua(`${DEAD_LETTERS}
local replayed = {}
for at = 2, #ARGV, 4 do
  local id, stored, output, receivedAt = unpack(ARGV, at, at + 3)
  if ARGV[1] == 'file' or redis.call('HEXISTS', '${KEYS.deadLetters}', id) == 1 then
    replayed[#replayed + 1] = id
    if awaitedBy(id) ~= output then
      local line = string.sub(stored, string.find(stored, '\\n', 1, true) + 1)
      local fields = {'lines', line, 'source', 'replay', 'at', receivedAt, 'letter', id}
      if output ~= '' then fields[9], fields[10] = 'output', output end
      local entry = redis.call('XADD', '${KEYS.lines}', '*', unpack(fields))
      redis.call('HINCRBY', '${KEYS.totals}', 'lines', 1)
      redis.call('HSET', '${KEYS.deadLetters}', id, stored)
      redis.call('HSET', '${KEYS.replays}', id, entry .. ' ' .. output)
    end
  end
end
return replayed`);

/**
 * Queues each letter for its output, unless it waits there already, and returns their ids.
 * One that was read from Redis and has left it since is passed over.
 */
export async function replayDeadLetters(
  redis: Connection,
  letters: DeadLetter[],
  from: 'redis' | 'file' = 'redis',
): Promise<string[]> {
  const replayed: string[] = [];
  for (const page of inPages(letters)) {
    const args = page.flatMap((letter) => {
      const { id, output = '', receivedAt } = letter;
      return [id, encodeDeadLetter(letter), output, receivedAt];
    });
    replayed.push(...(await redis.script<string[]>(REPLAY, [from, ...args])));
  }
  return replayed;
}

const ANY_AWAITED = lua(`${DEAD_LETTERS}
for _, id in ipairs(cjson.decode(ARGV[1])) do if awaitedBy(id) then return 1 end end`);

/** Whether an output has yet to get to one of these replayed letters. */
export async function isReplaying(redis: Connection, ids: string[]): Promise<boolean> {
  return (await redis.script(ANY_AWAITED, [JSON.stringify(ids)])) === 1;
}

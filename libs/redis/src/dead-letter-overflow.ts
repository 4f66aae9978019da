import type { DeadLetter } from '@amba/ports';
import { lua, type Connection } from './connection.ts';
import { DEAD_LETTERS } from './dead-letters.ts';
import { KEYS } from './keys.ts';

/** A folder on some host that holds dead letters which Redis had no room for. */
export interface LetterFolder {
  /** Of the data folder that it lies in. */
  id: string;
  host: string;
  path: string;
  count: number;
}

export interface LetterBound {
  letters: number;
  bytes: number;
}

/** Lua: `countLetters()` gives the number of dead letters, in Redis and in files. */
export const COUNT_LETTERS = `
local function countLetters()
  local count = redis.call('HLEN', '${KEYS.deadLetters}')
  for _, folder in ipairs(redis.call('HVALS', '${KEYS.letterFolders}')) do
    count = count + cjson.decode(folder).count
  end
  return count
end`;

// Letters that are being replayed stay, because their delivery can only remove them from Redis.
const OVERFLOW = lua(`${DEAD_LETTERS}
local mostLetters, mostBytes = tonumber(ARGV[1]), tonumber(ARGV[2])
local ids, known, bytes = {}, {}, 0
local function passesBound(id)
  if known[id] or awaitedBy(id) then return false end
  ids[#ids + 1], known[id] = id, true
  bytes = bytes + redis.call('HSTRLEN', '${KEYS.deadLetters}', id)
  return #ids > mostLetters or bytes > mostBytes
end
for _, id in ipairs(redis.call('HRANDFIELD', '${KEYS.deadLetters}', 4 * mostLetters)) do
  if passesBound(id) then return ids end
end
return {}`);

/** The ids of a file's worth of letters, if Redis holds more than the bound, and otherwise none. */
export function findOverflow(redis: Connection, bound: LetterBound): Promise<string[]> {
  return redis.script(OVERFLOW, [bound.letters, bound.bytes]);
}

const NOTE_FOLDER = lua(`${DEAD_LETTERS}
local folder = cjson.decode(ARGV[1])
for _, id in ipairs(cjson.decode(ARGV[2])) do forgetLetter(id) end
redis.call('HSET', '${KEYS.letterFolders}', folder.id, ARGV[1])
if folder.count == 0 then redis.call('HDEL', '${KEYS.letterFolders}', folder.id) end`);

/** Records what a folder holds, and in the same step drops the letters that have moved there. */
export async function noteLetterFolder(
  redis: Connection,
  folder: LetterFolder,
  moved: DeadLetter[] = [],
): Promise<void> {
  const ids = moved.map(({ id }) => id);
  await redis.script(NOTE_FOLDER, [JSON.stringify(folder), JSON.stringify(ids)]);
}

export async function readLetterFolders(redis: Connection): Promise<LetterFolder[]> {
  const folders = await redis.run((client) => client.hvals(KEYS.letterFolders));
  return folders.map((json) => JSON.parse(json) as LetterFolder);
}

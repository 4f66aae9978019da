import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

const REMEMBERED = lua(`
local outputs, found = redis.call('HKEYS', '${KEYS.outputs}'), {}
for _, id in ipairs(ARGV) do
  for _, output in ipairs(outputs) do
    if redis.call('HGET', '${KEYS.seen}' .. output, id) or redis.call('HGET', '${KEYS.seenBefore}' .. output, id) then
      table.insert(found, id)
      break
    end
  end
end
return found`);

/** Those of these tweets that some output remembers having had. */
export function readRemembered(redis: Connection, ids: string[]): Promise<string[]> {
  return redis.script(REMEMBERED, ids);
}

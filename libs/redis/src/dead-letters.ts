import type { DeadLetter } from '@amba/ports';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export function encodeDeadLetter({ line, ...about }: DeadLetter): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(about)}\n`), line]);
}

function decodeDeadLetter(stored: Buffer): DeadLetter {
  const end = stored.indexOf('\n');
  const about = JSON.parse(stored.toString('utf8', 0, end)) as Omit<DeadLetter, 'line'>;
  return { ...about, line: stored.subarray(end + 1) };
}

/** The ids of all dead letters, oldest first. */
export async function listDeadLetters(redis: Connection): Promise<string[]> {
  const ids = await redis.run((client) => client.hkeys(KEYS.deadLetters));
  const byArrival = new Intl.Collator('en', { numeric: true });
  return ids.sort((a, b) => byArrival.compare(a, b));
}

function* inPages(ids: string[]): Generator<string[]> {
  const PAGE = 50;
  for (let at = 0; at < ids.length; at += PAGE) yield ids.slice(at, at + PAGE);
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

export async function purgeDeadLetters(redis: Connection, ids: string[]): Promise<void> {
  for (const page of inPages(ids)) await redis.write(['HDEL', KEYS.deadLetters, ...page]);
}

// A move frees what it takes, so it is allowed in a Redis that dead letters have filled.
const REPLAY = lua(`
for _, id in ipairs(ARGV) do
  local stored = redis.call('HGET', '${KEYS.deadLetters}', id)
  if stored then
    local split = string.find(stored, '\\n', 1, true)
    local about = cjson.decode(string.sub(stored, 1, split - 1))
    local fields = {'lines', string.sub(stored, split + 1), 'source', 'replay', 'at', about.receivedAt}
    if about.output then fields[7], fields[8] = 'output', about.output end
    redis.call('XADD', '${KEYS.lines}', '*', unpack(fields))
    redis.call('HINCRBY', '${KEYS.totals}', 'lines', 1)
    redis.call('HDEL', '${KEYS.deadLetters}', id)
  end
end`);

/** Puts the lines back into the stream, each for the output that could not take it. */
export async function replayDeadLetters(redis: Connection, letters: DeadLetter[]): Promise<void> {
  await redis.script(
    REPLAY,
    letters.map(({ id }) => id),
  );
}

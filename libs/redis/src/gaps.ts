import { isSearched, type Gap, type GapCause } from '@amba/gaps';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

export const ADD_GAP = `
local function addGap(gap)
  gap.id = redis.call('HINCRBY', '${KEYS.totals}', 'gaps', 1)
  redis.call('HSET', '${KEYS.gaps}', gap.id, cjson.encode(gap))
  if not gap.backfilled then redis.call('ZADD', '${KEYS.newGaps}', gap.id, gap.id) end
end`;

export async function addGap(redis: Connection, gap: Omit<Gap, 'id'>): Promise<void> {
  await redis.script(lua(`${ADD_GAP} addGap(cjson.decode(ARGV[1]))`), [JSON.stringify(gap)]);
}

// A Redis without coverage takes the fetcher's next write for its first, and records no gap before it.
const ADD_LOSS = lua(`${ADD_GAP}
local gap = cjson.decode(ARGV[1])
addGap(gap)
if redis.call('HSETNX', '${KEYS.coverage}', 'until', gap.endAt) == 1 then
  redis.call('HSETNX', '${KEYS.coverage}', 'cause', gap.cause)
  -- Coverage without this field would pass for that of release 1.0.0.
  redis.call('HSETNX', '${KEYS.rules}', 'inheritedUntil', 0)
end`);

/** Adds the gap of a Redis that came back empty. Any time from its end to the next connection is one too. */
export async function addLossGap(redis: Connection, gap: Omit<Gap, 'id'>): Promise<void> {
  await redis.script(ADD_LOSS, [JSON.stringify(gap)]);
}

/** Format 1 has no `forBudget`, and says this in the cause. */
const FORMAT_1_BUDGET = 'the budget of tweets is spent';

export function decodeGap(json: string): Gap {
  const gap = JSON.parse(json) as Gap;
  return gap.cause.includes(FORMAT_1_BUDGET) ? { ...gap, forBudget: true } : gap;
}

/** Saves progress. A gap that is left or fully searched is no longer offered by `readNewGaps`. */
export async function saveGap(redis: Connection, gap: Gap): Promise<void> {
  const judged = gap.left !== undefined || isSearched(gap);
  await redis.write(
    ['HSET', KEYS.gaps, gap.id, JSON.stringify(gap)],
    ...(judged ? [['ZREM', KEYS.newGaps, gap.id]] : []),
  );
}

export async function readGaps(redis: Connection, ids: (number | string)[]): Promise<Gap[]> {
  if (ids.length === 0) return [];
  const gaps = await redis.run((client) => client.hmget(KEYS.gaps, ...ids.map(String)));
  return gaps.flatMap((json) => (json ? [decodeGap(json)] : []));
}

/** The oldest gaps that automatic filling has not finished with. */
export async function readNewGaps(redis: Connection): Promise<Gap[]> {
  return readGaps(redis, await redis.run((client) => client.zrange(KEYS.newGaps, '0', '99')));
}

export async function readAllGaps(redis: Connection): Promise<Gap[]> {
  const gaps = await redis.run((client) => client.hvals(KEYS.gaps));
  return gaps.map(decodeGap).sort((a, b) => a.id - b.id);
}

const NOTE_CAUSE = lua(`
local cause, guessed, forBudget = ARGV[1], ARGV[2] == 'true', ARGV[3] == 'true'
redis.call('HSETNX', '${KEYS.coverage}', 'cause', cause)
if not guessed and redis.call('HGET', '${KEYS.coverage}', 'cause') ~= cause then
  redis.call('HSET', '${KEYS.coverage}', 'later', cause)
end
if forBudget then redis.call('HSET', '${KEYS.coverage}', 'forBudget', 1) end`);

/** Says why there is no connection. The gap keeps its first cause and its latest. */
export async function noteCause(redis: Connection, why: GapCause): Promise<void> {
  await redis.script(NOTE_CAUSE, [why.cause, String(why.guessed), String(why.forBudget)]);
}

/** How far the stream is covered, and whether its last reader has said why it stopped. */
export async function readCoverage(redis: Connection): Promise<{ until?: number; ended: boolean }> {
  const [until, cause] = await redis.run((client) => client.hmget(KEYS.coverage, 'until', 'cause'));
  return { until: Number(until) || undefined, ended: cause !== null };
}

import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

/** One search that is still to be made for a gap. */
export interface GapQuery {
  query: string;
  rule: { id: string; tag?: string };
  nextToken?: string;
}

/** An interval without a working connection, and how far its filling has come. */
export interface Gap {
  id: number;
  startAt: number;
  endAt: number;
  cause: string;
  /** X sent the whole interval again when the fetcher reconnected. */
  backfilled?: boolean;
  search?: {
    /** Where the searched window starts; page tokens are tied to it. */
    fromAt: number;
    remaining: GapQuery[];
    pages: number;
    found: number;
    /** What search cannot supply, in words. */
    missed: string[];
  };
  /** Why the last try at filling failed. Another follows. */
  setback?: string;
  /** Why nothing more is searched unless the user asks. */
  left?: string;
}

/** Every query planned for the gap has been followed to its last page. */
export function isSearched({ search }: Gap): boolean {
  return search?.remaining.length === 0;
}

export const ADD_GAP = `
local function addGap(startAt, endAt, cause, backfilled)
  local id = redis.call('HINCRBY', '${KEYS.totals}', 'gaps', 1)
  local gap = {id = id, startAt = startAt, endAt = endAt, cause = cause, backfilled = backfilled}
  redis.call('HSET', '${KEYS.gaps}', id, cjson.encode(gap))
  if not backfilled then redis.call('ZADD', '${KEYS.gapsToJudge}', id, id) end
end`;

export async function addGap(
  redis: Connection,
  { startAt, endAt, cause }: Pick<Gap, 'startAt' | 'endAt' | 'cause'>,
): Promise<void> {
  const script = lua(`${ADD_GAP} addGap(tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3])`);
  await redis.script(script, [startAt, endAt, cause]);
}

/** Saves progress. A gap that is left or fully searched is no longer offered by `readNewGaps`. */
export async function saveGap(redis: Connection, gap: Gap): Promise<void> {
  const judged = gap.left !== undefined || isSearched(gap);
  await redis.write(
    ['HSET', KEYS.gaps, gap.id, JSON.stringify(gap)],
    ...(judged ? [['ZREM', KEYS.gapsToJudge, gap.id]] : []),
  );
}

export async function readGaps(redis: Connection, ids: (number | string)[]): Promise<Gap[]> {
  if (ids.length === 0) return [];
  const gaps = await redis.run((client) => client.hmget(KEYS.gaps, ...ids.map(String)));
  return gaps.flatMap((json) => (json ? [JSON.parse(json) as Gap] : []));
}

/** The oldest gaps that automatic filling has not finished with. */
export async function readNewGaps(redis: Connection): Promise<Gap[]> {
  return readGaps(redis, await redis.run((client) => client.zrange(KEYS.gapsToJudge, '0', '99')));
}

export async function readAllGaps(redis: Connection): Promise<Gap[]> {
  const gaps = await redis.run((client) => client.hvals(KEYS.gaps));
  return gaps.map((json) => JSON.parse(json) as Gap).sort((a, b) => a.id - b.id);
}

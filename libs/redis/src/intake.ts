import { isoDate } from '@amba/common';
import { lua, type Connection } from './connection.ts';
import { encodeEntries, type Arrival } from './entries.ts';
import { ADD_GAP } from './gaps.ts';
import { KEYS } from './keys.ts';

/** "Everything that X sent from `from` to `until` is in Redis once this write is." */
export interface Coverage {
  from: number;
  until: number;
  /** True when X has sent again what was posted before `from`. */
  backfilled?: boolean;
}

export interface Intake {
  arrivals: Arrival[];
  /** How many of the lines are tweets that X bills. */
  paid?: number;
  lastTweetAt?: number;
  coverage?: Coverage;
}

/** Tweets received from X, by stream or search, in the current UTC day and month. */
export interface Received {
  today: number;
  thisMonth: number;
}

export function periods(at: number): [day: string, month: string] {
  const day = isoDate(at);
  return [day, day.slice(0, 7)];
}

// A gap is any hole between what Redis knows to be covered and what the fetcher now covers. That
// one comparison finds disconnections, crashes, reboots and writes that Redis itself has lost.
const RECORD = lua(`${ADD_GAP}
local intake = cjson.decode(ARGV[1])
redis.call('HINCRBY', '${KEYS.totals}', 'lines', intake.lines)
if intake.lastTweetAt then redis.call('HSET', '${KEYS.totals}', 'lastTweetAt', intake.lastTweetAt) end
if intake.coverage then
  local known = redis.call('HMGET', '${KEYS.coverage}', 'until', 'cause', 'later')
  local covered = tonumber(known[1])
  if covered and covered < intake.coverage.from then
    local cause = (known[2] or 'Redis lost its latest writes') .. (known[3] and '; then ' .. known[3] or '')
    addGap(covered, intake.coverage.from, cause, intake.coverage.backfilled)
  end
  if known[2] then redis.call('HDEL', '${KEYS.coverage}', 'cause', 'later') end
  redis.call('HSET', '${KEYS.coverage}', 'until', math.max(covered or 0, intake.coverage['until']))
end
return {
  redis.call('HINCRBY', '${KEYS.received}', ARGV[2], intake.paid),
  redis.call('HINCRBY', '${KEYS.received}', ARGV[3], intake.paid),
}`);

/** Appends the lines and updates what is known about them, all or nothing. Fails when Redis is full. */
export async function append(redis: Connection, intake: Intake): Promise<Received> {
  const { arrivals, paid = 0, lastTweetAt, coverage } = intake;
  const lines = arrivals.reduce((sum, arrival) => sum + arrival.lines.length, 0);
  const args = [JSON.stringify({ lines, paid, lastTweetAt, coverage }), ...periods(redis.now())];
  const [today, thisMonth] = await (lines === 0
    ? redis.script<[number, number]>(RECORD, args)
    : redis.run(async (client) => {
        const transaction = client.multi();
        for (const fields of arrivals.flatMap(encodeEntries)) {
          transaction.xadd(KEYS.lines, '*', ...fields);
        }
        const replies = (await transaction.eval(RECORD, 0, ...args).exec()) ?? [];
        for (const [error] of replies) if (error) throw error;
        return replies.at(-1)?.[1] as [number, number];
      }));
  return { today, thisMonth };
}

export async function readReceived(redis: Connection): Promise<Received> {
  const counts = await redis.run((client) => client.hmget(KEYS.received, ...periods(redis.now())));
  return { today: Number(counts[0]), thisMonth: Number(counts[1]) };
}

const NOTE_CAUSE = lua(`
if redis.call('HSETNX', '${KEYS.coverage}', 'cause', ARGV[1]) == 0 and ARGV[2] == 'true'
  and redis.call('HGET', '${KEYS.coverage}', 'cause') ~= ARGV[1] then
  redis.call('HSET', '${KEYS.coverage}', 'later', ARGV[1])
end`);

/** Says why there is no connection. A gap keeps its first cause and its latest `certain` one. */
export async function noteCause(redis: Connection, cause: string, certain = true): Promise<void> {
  await redis.script(NOTE_CAUSE, [cause, String(certain)]);
}

export async function readCoveredUntil(redis: Connection): Promise<number | undefined> {
  return Number(await redis.run((client) => client.hget(KEYS.coverage, 'until'))) || undefined;
}

export async function countCutLine(redis: Connection): Promise<void> {
  await redis.write(['HINCRBY', KEYS.totals, 'cutLines', 1]);
}

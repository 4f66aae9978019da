import type { Arrival, Entry, Intake, Origin } from '@amba/ports';
import type { Received } from '@amba/spending';
import { lua, type Argument, type Connection } from './connection.ts';
import { ADD_GAP } from './gaps.ts';
import { KEYS } from './keys.ts';
import { periods } from './received.ts';

export type RawEntry = [id: Buffer, fields: Buffer[] | null];

// One entry for many lines is far cheaper than one each; these keep a parser's batch small.
const ENTRY_BYTES = 64 * 1024;
const ENTRY_LINES = 100;
const LF = Buffer.from('\n');

// A gap is any hole between what Redis knows to be covered and what the fetcher now covers. That
// one comparison finds disconnections, crashes, reboots and writes that Redis itself has lost.
const RECORD = lua(`${ADD_GAP}
local intake = cjson.decode(ARGV[1])
if intake.write then
  local last = redis.call('HMGET', '${KEYS.totals}', 'writer', 'write')
  if last[1] == intake.write.writer and tonumber(last[2]) >= intake.write.number then
    intake.paid, intake.cutLines = 0, nil
  else
    redis.call('HSET', '${KEYS.totals}', 'writer', intake.write.writer, 'write', intake.write.number)
  end
end
redis.call('HINCRBY', '${KEYS.totals}', 'lines', intake.lines)
if intake.cutLines then redis.call('HINCRBY', '${KEYS.totals}', 'cutLines', intake.cutLines) end
if intake.lastTweetAt then redis.call('HSET', '${KEYS.totals}', 'lastTweetAt', intake.lastTweetAt) end
local coverage = intake.coverage
if coverage then
  local known = redis.call('HMGET', '${KEYS.coverage}', 'until', 'cause', 'later', 'forBudget')
  local covered = tonumber(known[1])
  -- Only coverage from before this field existed can be that of release 1.0.0.
  redis.call('HSETNX', '${KEYS.rules}', 'inheritedUntil', known[1] or 0)
  if covered and covered < coverage.from then
    local cause = (known[2] or 'Redis lost its latest writes') .. (known[3] and '; then ' .. known[3] or '')
    addGap({startAt = covered, endAt = coverage.from, cause = cause,
      backfilled = coverage.backfilled, forBudget = known[4] and true or nil})
  end
  if known[2] then redis.call('HDEL', '${KEYS.coverage}', 'cause', 'later', 'forBudget') end
  redis.call('HSET', '${KEYS.coverage}', 'until', math.max(covered or 0, coverage['until']))
end
return {
  redis.call('HINCRBY', '${KEYS.received}', ARGV[2], intake.paid or 0),
  redis.call('HINCRBY', '${KEYS.received}', ARGV[3], intake.paid or 0),
}`);

/** Appends the lines and updates what is known about them, all or nothing. Fails when Redis is full. */
export async function append(redis: Connection, { arrivals, ...facts }: Intake): Promise<Received> {
  const lines = arrivals.reduce((sum, arrival) => sum + arrival.lines.length, 0);
  const args = [JSON.stringify({ lines, ...facts }), ...periods(redis.now())];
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

/** The field lists of the stream entries that hold an arrival. */
function encodeEntries({ lines, origin, receivedAt }: Arrival): Argument[][] {
  const labels = ['source', origin, 'at', receivedAt];
  const groups: Buffer[][] = [];
  let group: Buffer[] = [];
  let bytes = Infinity;
  for (const line of lines) {
    if (bytes + line.length > ENTRY_BYTES || group.length === 2 * ENTRY_LINES) {
      groups.push((group = []));
      bytes = 0;
    }
    group.push(line, LF);
    bytes += line.length + 1;
  }
  return groups.map((parts) => ['lines', Buffer.concat(parts.slice(0, -1)), ...labels]);
}

/** An entry that someone deleted before its delivery has no fields, and gives no lines. */
export function decodeEntry([rawId, fields]: RawEntry): Entry {
  const id = rawId.toString();
  const entry: Entry = { id, lines: [], origin: 'live', receivedAt: entryTime(id) };
  if (!fields) return entry;
  for (let at = 0; at < fields.length; at += 2) {
    const name = fields[at]!.toString();
    const value = fields[at + 1]!;
    if (name === 'lines') entry.lines = splitLines(value);
    else if (name === 'source') entry.origin = value.toString() as Origin;
    else if (name === 'at') entry.receivedAt = Number(value.toString()) || entry.receivedAt;
    else if (name === 'output' || name === 'letter') entry[name] = value.toString();
  }
  if (entry.lines.length > 0) return entry;
  const contents = Buffer.concat(fields.flatMap((field) => [Buffer.from(' '), field])).subarray(1);
  return { ...entry, lines: [contents], fault: 'the Redis entry has no "lines" field' };
}

export function entryTime(id: string): number {
  return Number.parseInt(id, 10);
}

function splitLines(joined: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end = joined.indexOf(0x0a); end !== -1; end = joined.indexOf(0x0a, start)) {
    lines.push(joined.subarray(start, end));
    start = end + 1;
  }
  lines.push(joined.subarray(start));
  return lines;
}

import { sleep } from '@amba/common';
import { lua, type Connection } from './connection.ts';
import { entryTime } from './entries.ts';
import type { Gap } from './gaps.ts';
import { GROUPS } from './groups.ts';
import { periods, type Received } from './intake.ts';
import { KEYS } from './keys.ts';
import type { Report, Slot } from './workers.ts';

export interface OutputState {
  name: string;
  /** Lines that this output has yet to finish. */
  backlog: number;
  /** When the oldest of them reached Redis. */
  waitingSince?: number;
  /** `delivered`, `repeats`, `skipped`, `lost`, `rule:<tag>`, `notice:<kind>`, and latest values. */
  counts: Record<string, number>;
}

/** The whole pipeline at one instant of Redis's clock. */
export interface Snapshot {
  at: number;
  /** When this Redis was first used. A change means that it lost its data. */
  createdAt: number;
  slots: Slot[];
  reports: Report[];
  /** The ids of workers whose records cannot be read. */
  corrupt: string[];
  outputs: OutputState[];
  /** The largest backlog of any output, or all lines while no parser has ever run. */
  backlog: number;
  received: Received;
  lastTweetAt?: number;
  cutLines: number;
  deadLetters: number;
  coverage: { until?: number; cause?: string };
  gapCount: number;
  recentGaps: Gap[];
  retired?: { name: string; at: number; undelivered: number };
}

type Fields = Record<string, string | undefined>;
type Pairs = string[];
type Reply = [
  at: number,
  totals: Pairs,
  slots: Pairs,
  reports: Pairs,
  coverage: Pairs,
  outputs: [name: string, oldestId: string | null, counts: Pairs][],
  received: (string | null)[],
  deadLetters: number,
  gaps: (string | null)[],
];

const RECENT_GAPS = 20;

const READ = lua(`${GROUPS}
redis.call('HSETNX', '${KEYS.totals}', 'createdAt', now)
local outputs, gaps = {}, {}
for at, group in ipairs(groups()) do
  local oldest = redis.call('XRANGE', '${KEYS.lines}', group.from, '+', 'COUNT', 1)[1]
  outputs[at] = {group.name, oldest and oldest[1] or false, redis.call('HGETALL', '${KEYS.output}' .. group.name)}
end
local lastGap = tonumber(redis.call('HGET', '${KEYS.totals}', 'gaps') or 0)
for id = math.max(1, lastGap - ${RECENT_GAPS - 1}), lastGap do
  table.insert(gaps, redis.call('HGET', '${KEYS.gaps}', id))
end
return {
  now,
  redis.call('HGETALL', '${KEYS.totals}'),
  redis.call('HGETALL', '${KEYS.slots}'),
  redis.call('HGETALL', '${KEYS.reports}'),
  redis.call('HGETALL', '${KEYS.coverage}'),
  outputs,
  redis.call('HMGET', '${KEYS.received}', ARGV[1], ARGV[2]),
  redis.call('HLEN', '${KEYS.deadLetters}'),
  gaps,
}`);

export async function readSnapshot(redis: Connection): Promise<Snapshot> {
  const reply = await redis.script<Reply>(READ, periods(redis.now()));
  const [at, rawTotals, rawSlots, rawReports, rawCoverage, groups, received, deadLetters, gaps] =
    reply;
  redis.setClock(at);
  const totals = fieldsOf(rawTotals);
  const coverage = fieldsOf(rawCoverage);
  const lines = Number(totals.lines ?? 0);
  const outputs = groups.map((group) => outputState(group, lines));
  const slots = heartbeats<Slot>(rawSlots, (slot) => Array.isArray(slot.history));
  const reports = heartbeats<Report>(rawReports, (report) => typeof report.dueAt === 'number');
  return {
    at,
    createdAt: Number(totals.createdAt),
    slots: slots.readable.sort((a, b) => (a.id < b.id ? -1 : 1)),
    reports: reports.readable,
    corrupt: [...slots.corrupt, ...reports.corrupt],
    outputs,
    backlog: outputs.length > 0 ? Math.max(...outputs.map(({ backlog }) => backlog)) : lines,
    received: { today: Number(received[0]), thisMonth: Number(received[1]) },
    lastTweetAt: Number(totals.lastTweetAt) || undefined,
    cutLines: Number(totals.cutLines ?? 0),
    deadLetters,
    coverage: {
      until: Number(coverage.until) || undefined,
      cause: coverage.later ? `${coverage.cause}; then ${coverage.later}` : coverage.cause,
    },
    gapCount: Number(totals.gaps ?? 0),
    recentGaps: gaps.flatMap((json) => (json ? [JSON.parse(json) as Gap] : [])),
    retired: totals.retired ? (JSON.parse(totals.retired) as Snapshot['retired']) : undefined,
  };
}

function fieldsOf(pairs: Pairs): Fields {
  return Object.fromEntries(pairs.flatMap((name, at) => (at % 2 ? [] : [[name, pairs[at + 1]]])));
}

// XINFO's own lag can be null or wrong after deletions, and counts entries where users count tweets.
function outputState([name, oldestId, pairs]: Reply[5][number], lines: number): OutputState {
  const entries = Object.entries(fieldsOf(pairs)).map(([field, count]) => [field, Number(count)]);
  const { finished = 0, ...counts } = Object.fromEntries(entries) as Record<string, number>;
  if (oldestId === null) return { name, backlog: 0, counts };
  return {
    name,
    backlog: Math.max(1, lines - finished),
    waitingSince: entryTime(oldestId),
    counts,
  };
}

function heartbeats<T extends { id: string; beatAt: number }>(
  pairs: Pairs,
  isWhole: (record: T) => boolean,
): { readable: T[]; corrupt: string[] } {
  const readable: T[] = [];
  const corrupt: string[] = [];
  for (const [id, json] of Object.entries(fieldsOf(pairs))) {
    try {
      const record = JSON.parse(json ?? '') as T;
      if (record.id === id && record.beatAt > 0 && isWhole(record)) readable.push(record);
      else corrupt.push(id);
    } catch {
      corrupt.push(id);
    }
  }
  return { readable, corrupt };
}

/** Bulk work waits while this many lines do, so that live tweets are never far back in the queue. */
const BULK_BACKLOG = 5000;

/** Waits until the backlog has room for bulk work. `onWait` hears of each look that found none. */
export async function waitForRoom(
  redis: Connection,
  onWait: (snapshot: Snapshot) => void | Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  for (let pauseMs = 10; !signal?.aborted; pauseMs = Math.min(2 * pauseMs, 1000)) {
    const snapshot = await readSnapshot(redis);
    if (snapshot.backlog < BULK_BACKLOG) return;
    await onWait(snapshot);
    await sleep(pauseMs, signal);
  }
}

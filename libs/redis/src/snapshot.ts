import { sleep } from '@amba/common';
import type { Observation, OutputState, Heartbeat, WorkerRecord, Snapshot } from '@amba/health';
import type { UsageReading } from '@amba/spending';
import { lua, type Connection } from './connection.ts';
import { document } from './documents.ts';
import { entryTime } from './entries.ts';
import { decodeGap } from './gaps.ts';
import { GROUPS } from './groups.ts';
import { KEYS } from './keys.ts';
import { periods } from './received.ts';
import { readServerInfo } from './server.ts';

type Fields = Record<string, string | undefined>;
type Pairs = string[];
type Reply = [
  at: number,
  totals: Pairs,
  workers: Pairs,
  heartbeats: Pairs,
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
  redis.call('HGETALL', '${KEYS.workers}'),
  redis.call('HGETALL', '${KEYS.heartbeats}'),
  redis.call('HGETALL', '${KEYS.coverage}'),
  outputs,
  redis.call('HMGET', '${KEYS.received}', ARGV[1], ARGV[2]),
  redis.call('HLEN', '${KEYS.deadLetters}'),
  gaps,
}`);

export async function observe(redis: Connection): Promise<Observation> {
  const [snapshot, server, usage] = await Promise.all([
    readSnapshot(redis),
    readServerInfo(redis),
    document<UsageReading>(redis, 'usage').read(),
  ]);
  return { snapshot, server, usage };
}

export async function readSnapshot(redis: Connection): Promise<Snapshot> {
  const reply = await redis.script<Reply>(READ, periods(redis.now()));
  const [
    at,
    rawTotals,
    rawWorkers,
    rawHeartbeats,
    rawCoverage,
    groups,
    received,
    deadLetters,
    gaps,
  ] = reply;
  redis.setClock(at);
  const totals = fieldsOf(rawTotals);
  const coverage = fieldsOf(rawCoverage);
  const lines = Number(totals.lines ?? 0);
  const outputs = groups.map((group) => outputState(group, lines));
  const workers = readable<WorkerRecord>(rawWorkers, (record) => Array.isArray(record.history));
  const heartbeats = readable<Heartbeat>(
    rawHeartbeats,
    (heartbeat) => typeof heartbeat.dueAt === 'number',
  );
  return {
    at,
    createdAt: Number(totals.createdAt),
    workers: workers.records.sort((a, b) => (a.id < b.id ? -1 : 1)),
    heartbeats: heartbeats.records,
    corrupt: [...workers.corrupt, ...heartbeats.corrupt],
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
    recentGaps: gaps.flatMap((json) => (json ? [decodeGap(json)] : [])),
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

function readable<T extends { id: string; beatAt: number }>(
  pairs: Pairs,
  isWhole: (record: T) => boolean,
): { records: T[]; corrupt: string[] } {
  const records: T[] = [];
  const corrupt: string[] = [];
  for (const [id, json] of Object.entries(fieldsOf(pairs))) {
    try {
      const record = JSON.parse(json ?? '') as T;
      if (record.id === id && record.beatAt > 0 && isWhole(record)) records.push(record);
      else corrupt.push(id);
    } catch {
      corrupt.push(id);
    }
  }
  return { records, corrupt };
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

import type { Observation, OutputState, Heartbeat, WorkerRecord, Snapshot } from '@amba/health';
import type { UsageReading } from '@amba/spending';
import { lua, type Connection } from './connection.ts';
import { COUNT_LETTERS } from './dead-letter-overflow.ts';
import { document } from './documents.ts';
import { entryTime } from './entries.ts';
import { decodeGap } from './gaps.ts';
import { GROUPS } from './groups.ts';
import { KEYS } from './keys.ts';
import { OUTPUT_NAMES, QueueNames } from './queue-names.ts';
import { periods } from './received.ts';
import { readSamples } from './samples.ts';
import { readServerInfo } from './server.ts';
import { readPastRestarts } from './workers.ts';

type Fields = Record<string, string | undefined>;

interface Reply extends Record<'totals' | 'workers' | 'heartbeats' | 'coverage' | 'gaps', Fields> {
  at: number;
  outputs: Record<string, { oldestId?: string; counts: Fields }>;
  names: Record<string, string>;
  received: (string | false)[];
  deadLetters: number;
}

const RECENT_GAPS = 20;
const RECENT_SAMPLES = 120;

const READ = lua(`${GROUPS}${COUNT_LETTERS}${OUTPUT_NAMES}
redis.call('HSETNX', '${KEYS.totals}', 'createdAt', now)
local function hash(key) return record(redis.call('HGETALL', key)) end
local totals, outputs, gaps = hash('${KEYS.totals}'), {}, {}
for _, group in ipairs(groups()) do
  local oldest = redis.call('XRANGE', '${KEYS.lines}', group.from, '+', 'COUNT', 1)[1]
  outputs[group.name] = {oldestId = oldest and oldest[1], counts = hash('${KEYS.output}' .. group.name)}
end
for id = math.max(1, (totals.gaps or 0) - ${RECENT_GAPS - 1}), tonumber(totals.gaps or 0) do
  gaps[tostring(id)] = redis.call('HGET', '${KEYS.gaps}', id) or nil
end
return cjson.encode({
  at = now, totals = totals, outputs = outputs, gaps = gaps, coverage = hash('${KEYS.coverage}'),
  workers = hash('${KEYS.workers}'), heartbeats = hash('${KEYS.heartbeats}'),
  received = redis.call('HMGET', '${KEYS.received}', ARGV[1], ARGV[2]),
  deadLetters = countLetters(), names = outputNames(),
})`);

export async function observe(redis: Connection): Promise<Observation> {
  const [snapshot, server, usage, samples, pastRestarts] = await Promise.all([
    readSnapshot(redis),
    readServerInfo(redis),
    document<UsageReading>(redis, 'usage').read(),
    readSamples(redis, RECENT_SAMPLES),
    readPastRestarts(redis),
  ]);
  return { snapshot, server, usage, samples, pastRestarts };
}

export async function readSnapshot(redis: Connection): Promise<Snapshot> {
  const askedAt = performance.now();
  const reply = JSON.parse(await redis.script(READ, periods(redis.now()))) as Reply;
  const { at, totals, coverage, received, deadLetters } = reply;
  redis.setClock(at, askedAt);
  const lines = Number(totals.lines ?? 0);
  const names = new QueueNames(reply.names);
  const outputs = Object.entries(reply.outputs)
    .map(([queue, stored]) => outputState(names.outputOf(queue), stored, lines))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const workers = readable<WorkerRecord>(reply.workers, ({ history }) => Array.isArray(history));
  const heartbeats = readable<Heartbeat>(reply.heartbeats, ({ pid }) => pid > 0);
  return {
    at,
    createdAt: Number(totals.createdAt),
    looks: Number(totals.looks ?? 0),
    workers: workers.records.sort((a, b) => (a.id < b.id ? -1 : 1)),
    heartbeats: heartbeats.records.map((heartbeat) => withOutputNames(heartbeat, names)),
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
    recentGaps: Object.values(reply.gaps).map((json) => decodeGap(json!)),
    retired: totals.retired ? (JSON.parse(totals.retired) as Snapshot['retired']) : undefined,
  };
}

/** Parsers report by queue, so that those which know an output by different names agree. */
function withOutputNames(heartbeat: Heartbeat, names: QueueNames): Heartbeat {
  if (!heartbeat.outputs) return heartbeat;
  const reports = Object.entries(heartbeat.outputs).map(
    ([queue, report]) => [names.outputOf(queue), report] as const,
  );
  return { ...heartbeat, outputs: Object.fromEntries(reports) };
}

// XINFO's own lag can be null or wrong after deletions, and counts entries where users count tweets.
function outputState(name: string, stored: Reply['outputs'][string], lines: number): OutputState {
  const entries = Object.entries(stored.counts).map(([field, count]) => [field, Number(count)]);
  const { finished = 0, ...counts } = Object.fromEntries(entries) as Record<string, number>;
  if (!stored.oldestId) return { name, backlog: 0, counts };
  const backlog = Math.max(1, lines - finished);
  return { name, backlog, waitingSince: entryTime(stored.oldestId), counts };
}

function readable<T extends { id: string; beatAt: number }>(
  stored: Fields,
  isWhole: (record: T) => boolean,
): { records: T[]; corrupt: string[] } {
  const records: T[] = [];
  const corrupt: string[] = [];
  for (const [id, json] of Object.entries(stored)) {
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

export async function countLook(redis: Connection): Promise<void> {
  await redis.write(['HINCRBY', KEYS.totals, 'looks', 1]);
}

import type { DeadLetter, Entry } from '@amba/ports';
import { lua, type Connection } from './connection.ts';
import { encodeDeadLetter } from './dead-letters.ts';
import { decodeEntry, type RawEntry } from './entries.ts';
import { GROUPS, TRIM } from './groups.ts';
import { KEYS } from './keys.ts';

/** A tweet as one entry brought it. */
export interface Claim {
  readonly key: string;
  readonly entryId: string;
}

/** What became of a batch. */
export interface Settlement {
  entries: Entry[];
  deadLetters: DeadLetter[];
  /** Tweets that were claimed but refused, so that a replay is not dropped as a repeat. */
  released: string[];
  counts: Record<string, number>;
  /** From the posting of the batch's last live tweet to its receipt. */
  delayMs?: number;
}

/** Its events fit one request to Kafka, and are gone before V8 takes them for long-lived. */
const BATCH_BYTES = 320 * 1024;
const MOST_ENTRIES = 256;

// A tweet belongs to the first entry that brought it. That entry stays pending until it is
// delivered and owns the tweet again when it is read again, so no crash turns a claim into a loss.
const CLAIM = lua(`
local seen, seenBefore = '${KEYS.seen}' .. ARGV[1], '${KEYS.seenBefore}' .. ARGV[1]
local ids, entries = cjson.decode(ARGV[3]), cjson.decode(ARGV[4])
local repeats, taken = {}, {}
for first = 1, #ids, 1000 do
  local last, fresh = math.min(first + 999, #ids), {}
  local owners = redis.call('HMGET', seen, unpack(ids, first, last))
  local olderOwners = redis.call('HMGET', seenBefore, unpack(ids, first, last))
  for at = first, last do
    local owner = owners[at - first + 1] or olderOwners[at - first + 1]
    if taken[ids[at]] or (owner and owner ~= entries[at]) then
      repeats[#repeats + 1] = at - 1
    else
      taken[ids[at]] = true
      fresh[#fresh + 1] = ids[at]
      fresh[#fresh + 1] = entries[at]
    end
  end
  if #fresh > 0 then redis.call('HSET', seen, unpack(fresh)) end
end
if redis.call('HLEN', seen) >= tonumber(ARGV[2]) then
  redis.call('UNLINK', seenBefore)
  redis.call('RENAME', seen, seenBefore)
end
return repeats`);

const SETTLE = lua(`${TRIM}
local output, batch = ARGV[1], cjson.decode(ARGV[2])
local counts = '${KEYS.output}' .. output
for at = 3, #ARGV, 2 do redis.call('HSETNX', '${KEYS.deadLetters}', ARGV[at], ARGV[at + 1]) end
for _, id in ipairs(batch.released) do
  redis.call('HDEL', '${KEYS.seen}' .. output, id)
  redis.call('HDEL', '${KEYS.seenBefore}' .. output, id)
end
-- Only what this call acknowledges is counted, so it can be repeated after a lost reply.
local finished = 0
for at, id in ipairs(batch.ids) do
  finished = finished + redis.call('XACK', '${KEYS.lines}', output, id) * batch.sizes[at]
end
if finished > 0 then
  redis.call('HINCRBY', counts, 'finished', finished)
  for name, count in pairs(batch.counts) do redis.call('HINCRBY', counts, name, count) end
  if batch.counts.delivered then redis.call('HSET', counts, 'lastDeliveryAt', now) end
  if batch.delayMs then redis.call('HSET', counts, 'delayMs', batch.delayMs) end
end
trim()`);

// Only from replicas that have stopped beating: one that waits for Kafka still means to deliver.
const RESCUE = lua(`${GROUPS}
local output, me, goneAfterMs, rescued = ARGV[1], ARGV[2], tonumber(ARGV[3]), 0
for _, list in ipairs(redis.call('XINFO', 'CONSUMERS', '${KEYS.lines}', output)) do
  local name = record(list).name
  local beatAt = string.match(redis.call('HGET', '${KEYS.heartbeats}', name) or '', '"beatAt":(%d+)')
  if name ~= me and now - (beatAt or 0) > goneAfterMs then
    local pending = redis.call('XPENDING', '${KEYS.lines}', output, '-', '+', 1000, name)
    for _, entry in ipairs(pending) do
      redis.call('XCLAIM', '${KEYS.lines}', output, me, 0, entry[1], 'JUSTID')
    end
    if #pending < 1000 then redis.call('XGROUP', 'DELCONSUMER', '${KEYS.lines}', output, name) end
    rescued = rescued + #pending
  end
end
return rescued`);

/** One parser's view of the entries that one output has yet to deliver. */
export class OutputQueue {
  private mayHavePending = true;
  private entriesPerBatch = 16;
  private lastWasFull = false;

  /** `consumer` is the worker's id. `redis` must be for this queue alone, since reads block it. */
  constructor(
    private readonly redis: Connection,
    private readonly output: string,
    private readonly consumer: string,
  ) {}

  /** Makes the next `take` start with the entries that this parser took and did not settle. */
  rewind(): void {
    this.mayHavePending = true;
  }

  /** The next batch, or none when nothing comes within `blockMs`. */
  async take(blockMs: number): Promise<Entry[]> {
    if (this.mayHavePending) {
      const pending = await this.read('0', blockMs);
      if (pending.length > 0) return pending;
      this.mayHavePending = false;
    }
    return this.read('>', blockMs);
  }

  /** New entries, without waiting, if there is a backlog. Never those of a batch in hand. */
  async takeAhead(): Promise<Entry[]> {
    if (this.mayHavePending || !this.lastWasFull) return [];
    return this.read('>').catch(() => {
      // The reply may be all that was lost. If Redis is away, the next step will say so.
      this.rewind();
      return [];
    });
  }

  /** Returns the positions of the claims that are repeats. At least `window` tweets are remembered. */
  async claim(claims: Claim[], window: number): Promise<Set<number>> {
    if (claims.length === 0) return new Set();
    const ids = JSON.stringify(claims.map(({ key }) => key));
    const entries = JSON.stringify(claims.map(({ entryId }) => entryId));
    return new Set(await this.redis.script<number[]>(CLAIM, [this.output, window, ids, entries]));
  }

  /** Keeps the dead letters, acknowledges the entries and frees what no output still needs. */
  async settle({ entries, deadLetters, ...rest }: Settlement): Promise<void> {
    const ids = entries.map(({ id }) => id);
    const sizes = entries.map(({ lines, fault }) => (fault ? 0 : lines.length));
    await this.redis.script(SETTLE, [
      this.output,
      JSON.stringify({ ids, sizes, ...rest }),
      ...deadLetters.flatMap((letter) => [letter.id, encodeDeadLetter(letter)]),
    ]);
  }

  /** Takes over the entries of replicas that are gone, and returns how many. */
  async rescue(goneAfterMs: number): Promise<number> {
    const count = await this.redis.script<number>(RESCUE, [
      this.output,
      this.consumer,
      goneAfterMs,
    ]);
    if (count > 0) this.rewind();
    return count;
  }

  private async read(from: '0' | '>', blockMs?: number): Promise<Entry[]> {
    const group = ['GROUP', this.output, this.consumer];
    const limits = [
      'COUNT',
      this.entriesPerBatch,
      ...(blockMs === undefined ? [] : ['BLOCK', blockMs]),
    ];
    const reply = (await this.redis.run((client) =>
      client.callBuffer('XREADGROUP', [...group, ...limits, 'STREAMS', KEYS.lines, from]),
    )) as [[Buffer, RawEntry[]]] | null;
    const raw = reply?.[0][1] ?? [];
    this.lastWasFull = raw.length === this.entriesPerBatch;
    // Entries hold one line or many, so their number is steered to keep a batch's bytes steady.
    const bytes = raw.reduce((sum, [, fields]) => sum + (fields?.[1]?.length ?? 0), 1);
    const fitting = Math.ceil((BATCH_BYTES * raw.length) / bytes);
    if (raw.length > 0) this.entriesPerBatch = Math.min(fitting, MOST_ENTRIES);
    return raw.map(decodeEntry);
  }
}

/** Follows new entries without taking them. It can miss those that are delivered between two reads. */
export async function* watchEntries(redis: Connection, blockMs: number): AsyncGenerator<Entry[]> {
  for (let after = '$'; ;) {
    const reply = (await redis.run((client) =>
      client.callBuffer('XREAD', ['COUNT', 64, 'BLOCK', blockMs, 'STREAMS', KEYS.lines, after]),
    )) as [[Buffer, RawEntry[]]] | null;
    const entries = (reply?.[0][1] ?? []).map(decodeEntry);
    after = entries.at(-1)?.id ?? after;
    yield entries;
  }
}

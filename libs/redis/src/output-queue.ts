import type { DeadLetter, Entry, Intent } from '@amba/ports';
import { lua, type Argument, type Connection } from './connection.ts';
import { DEAD_LETTERS, deadLetterArguments } from './dead-letters.ts';
import { decodeEntry, type RawEntry } from './entries.ts';
import { GROUPS } from './groups.ts';
import { KEYS } from './keys.ts';

/** One write of a batch. Most batches need only one. */
export interface Claim {
  /** Unique, so that a claim can be repeated after a lost reply. */
  readonly id: string;
  /** The claim that this one replaces. It fails on any other, so one that arrives late is harmless. */
  readonly follows?: string;
  readonly entries: readonly Entry[];
  /** Each tweet, and the entry that brought it. */
  readonly tweets: readonly { key: string; entryId: string }[];
  readonly place: unknown;
  /** The tweets that the batch's earlier writes stored. */
  readonly stored: readonly string[];
}

/** The latest claim of a batch that was never settled. */
export interface KeptIntent extends Intent, Pick<Claim, 'id' | 'stored'> {
  readonly entryIds: string[];
  readonly destination: string;
}

/** What became of a batch. */
export interface Settlement {
  entries: Entry[];
  deadLetters: DeadLetter[];
  /** The ids of replayed dead letters whose records are stored, and which can now go. */
  deliveredLetters?: string[];
  /** Tweets that became dead letters. Their claims end, so that a replay is not taken for a repeat. */
  released: string[];
  counts: Record<string, number>;
  /** From the posting of the batch's last live tweet to its receipt. */
  delayMs?: number;
}

/** Its events fit one request to Kafka, and are gone before V8 takes them for long-lived. */
const BATCH_BYTES = 320 * 1024;
const FEW_ENTRIES = 16;
const MOST_ENTRIES = 256;
const ALL = 1_000_000;

// The arguments begin with the output, the parser and the destination. The ids of an output's
// first destination have no prefix, as in release 1.0.0, and those of each later one its number.
const QUEUE = `
local output, me = ARGV[1], ARGV[2]
local counts, intents = '${KEYS.output}' .. output, '${KEYS.intents}' .. output
local seen, seenBefore = '${KEYS.seen}' .. output, '${KEYS.seenBefore}' .. output
local number = tonumber(redis.call('HGET', counts, 'destination:' .. ARGV[3]))
if not number then
  number = redis.call('HINCRBY', counts, 'destinations', 1)
  redis.call('HSET', counts, 'destination:' .. ARGV[3], number)
end
local prefix = number == 1 and '' or number .. ':'
local mine, isMine = {}, {}
for at, entry in ipairs(redis.pcall('XPENDING', '${KEYS.lines}', output, '-', '+', ${ALL}, me)) do
  mine[at], isMine[entry[1]] = entry[1], true
end
local function allMine(ids)
  for _, id in ipairs(ids) do if not isMine[id] then return false end end
  return true
end`;

// A tweet belongs to the first entry that brought it. That entry stays pending until it is
// delivered and owns the tweet again when it is read again, so no crash turns a claim into a loss.
const CLAIM = lua(`${QUEUE}
local window, claim, follows = tonumber(ARGV[4]), ARGV[5], ARGV[6]
local batch, ids, entries = cjson.decode(ARGV[7]), cjson.decode(ARGV[8]), cjson.decode(ARGV[9])
if not allMine(batch) then return false end
local kept, keptRepeats = string.match(redis.call('HGET', intents, batch[1]) or '', '^%["(.-)",(%b[])')
if kept == claim then return keptRepeats end
if kept and kept ~= follows then return false end
local repeats, taken = {}, {}
for at, id in ipairs(ids) do ids[at] = prefix .. id end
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
if redis.call('HLEN', seen) >= window then
  redis.call('UNLINK', seenBefore)
  redis.call('RENAME', seen, seenBefore)
end
repeats = '[' .. table.concat(repeats, ',') .. ']'
local parts = {'"' .. claim .. '"', repeats, ARGV[7], ARGV[8], ARGV[10]}
redis.call('HSET', intents, batch[1], '[' .. table.concat(parts, ',') .. ']')
return repeats`);

type StoredIntent = [
  id: string,
  repeats: number[],
  entryIds: string[],
  keys: string[],
  rest: Pick<KeptIntent, 'destination' | 'place' | 'stored'>,
];

// Entries that are settled or taken over are not ours, so it can be repeated after a lost reply.
const SETTLE = lua(`${DEAD_LETTERS}${QUEUE}
local batch = cjson.decode(ARGV[4])
if not allMine(batch.ids) then return 0 end
keepLetters(5, batch.deliveredLetters)
local finished, inBatch = 0, {}
for at, id in ipairs(batch.ids) do
  redis.call('XACK', '${KEYS.lines}', output, id)
  finished, inBatch[id] = finished + batch.sizes[at], true
end
for _, id in ipairs(batch.released) do
  for _, key in ipairs({seen, seenBefore}) do
    if inBatch[redis.call('HGET', key, prefix .. id)] then redis.call('HDEL', key, prefix .. id) end
  end
end
redis.call('HDEL', intents, batch.ids[1] or '')
redis.call('HINCRBY', counts, 'finished', finished)
for name, count in pairs(batch.counts) do redis.call('HINCRBY', counts, name, count) end
if batch.counts.delivered then redis.call('HSET', counts, 'lastDeliveryAt', now) end
if tonumber(batch.delayMs) then redis.call('HSET', counts, 'delayMs', batch.delayMs) end
trim()
return 1`);

const UNSETTLED = lua(`${QUEUE}
local kept = {}
for _, first in ipairs(redis.call('HKEYS', intents)) do
  if isMine[first] then
    kept[#kept + 1] = redis.call('HGET', intents, first)
  elseif #redis.call('XPENDING', '${KEYS.lines}', output, first, first, 1) == 0 then
    redis.call('HDEL', intents, first)
  end
end
return {mine, kept}`);

// Only from replicas that have stopped beating: one that waits for Kafka still means to deliver.
const RESCUE = lua(`${GROUPS}
local output, me, goneAfterMs, rescued = ARGV[1], ARGV[2], tonumber(ARGV[3]), 0
for _, list in ipairs(redis.call('XINFO', 'CONSUMERS', '${KEYS.lines}', output)) do
  local name = record(list).name
  local beatAt = string.match(redis.call('HGET', '${KEYS.heartbeats}', name) or '', '"beatAt":(%d+)')
  if name ~= me and math.abs(now - (beatAt or 0)) > goneAfterMs then
    local pending = redis.call('XPENDING', '${KEYS.lines}', output, '-', '+', ${ALL}, name)
    for _, entry in ipairs(pending) do
      redis.call('XCLAIM', '${KEYS.lines}', output, me, 0, entry[1], 'JUSTID')
    end
    redis.call('XGROUP', 'DELCONSUMER', '${KEYS.lines}', output, name)
    rescued = rescued + #pending
  end
end
return rescued`);

/** One parser's view of the entries that one output has yet to deliver. */
export class OutputQueue {
  /** The name of the output's destination. Set it before the first `take`. */
  destination = '';
  /** The entries that this parser took and did not settle, in batches. Unknown after a rewind. */
  private unsettled?: string[][];
  private intents: KeptIntent[] = [];
  private entriesPerBatch = FEW_ENTRIES;
  private lastWasFull = false;

  /** `consumer` is the worker's id. `redis` must be for this queue alone, since reads block it. */
  constructor(
    private readonly redis: Connection,
    private readonly output: string,
    private readonly consumer: string,
  ) {}

  /** Makes the next `take` start with the entries that this parser took and did not settle. */
  rewind(): void {
    this.unsettled = undefined;
  }

  /** The next batch, or none when nothing comes within `blockMs`. */
  async take(blockMs: number): Promise<Entry[]> {
    this.unsettled ??= await this.findUnsettled();
    const ids = this.unsettled.shift();
    if (!ids) return this.read(blockMs);
    const found = await this.redis.run((client) =>
      Promise.all(ids.map((id) => client.xrangeBuffer(KEYS.lines, id, id))),
    );
    return ids.map((id, at) => decodeEntry(found[at]![0] ?? [Buffer.from(id), null]));
  }

  /** What was last about to be written of a batch that `take` gave, by this parser or another. */
  takeIntent(entries: readonly Entry[]): KeptIntent | undefined {
    const at = this.intents.findIndex(({ entryIds }) => entryIds[0] === entries[0]?.id);
    return at === -1 ? undefined : this.intents.splice(at, 1)[0];
  }

  /** New entries, without waiting, if there is a backlog. Never those of a batch in hand. */
  async takeAhead(): Promise<Entry[]> {
    if (this.unsettled?.length !== 0 || !this.lastWasFull) return [];
    return this.read().catch(() => {
      // The reply may be all that was lost. If Redis is away, the next step will say so.
      this.rewind();
      return [];
    });
  }

  /**
   * Keeps the intent to write the tweets that are not repeats, and returns the positions of those
   * that are. At least `window` tweets are remembered. Nothing if the batch is no longer ours.
   */
  async claim(claim: Claim, window: number): Promise<Set<number> | undefined> {
    const { id, follows = '', entries, tweets, place, stored } = claim;
    const parts = [
      entries.map((entry) => entry.id),
      tweets.map(({ key }) => key),
      tweets.map(({ entryId }) => entryId),
      { destination: this.destination, place, stored },
    ].map((part) => JSON.stringify(part));
    const repeats = await this.script<string | null>(CLAIM, [window, id, follows, ...parts]);
    if (repeats) return new Set(JSON.parse(repeats) as number[]);
    this.rewind();
    return undefined;
  }

  /** Keeps the dead letters, acknowledges the entries and frees what no output still needs. */
  async settle({ entries, deadLetters, ...rest }: Settlement): Promise<void> {
    const ids = entries.map(({ id }) => id);
    const sizes = entries.map(({ lines, fault }) => (fault ? 0 : lines.length));
    const settled = await this.script<number>(SETTLE, [
      JSON.stringify({ ids, sizes, ...rest }),
      ...deadLetterArguments(deadLetters, entries),
    ]);
    if (!settled) this.rewind();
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

  private script<T>(source: string, args: Argument[] = []): Promise<T> {
    return this.redis.script(source, [this.output, this.consumer, this.destination, ...args]);
  }

  /** A batch with an intent is formed again exactly as it was, and comes first. */
  private async findUnsettled(): Promise<string[][]> {
    const [ids, kept] = await this.script<[string[], string[]]>(UNSETTLED);
    const rest = new Set(ids);
    this.intents = kept.map(decodeIntent);
    const batches = this.intents.map(({ entryIds }) => entryIds.filter((id) => rest.delete(id)));
    for (const left = [...rest]; left.length > 0;) batches.push(left.splice(0, FEW_ENTRIES));
    return batches.filter((batch) => batch.length > 0);
  }

  private async read(blockMs?: number): Promise<Entry[]> {
    const group = ['GROUP', this.output, this.consumer];
    const limits = [
      'COUNT',
      this.entriesPerBatch,
      ...(blockMs === undefined ? [] : ['BLOCK', blockMs]),
    ];
    const reply = (await this.redis.run((client) =>
      client.callBuffer('XREADGROUP', [...group, ...limits, 'STREAMS', KEYS.lines, '>']),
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

function decodeIntent(json: string): KeptIntent {
  const [id, repeats, entryIds, keys, rest] = JSON.parse(json) as StoredIntent;
  const isRepeat = new Set(repeats);
  return { id, entryIds, keys: keys.filter((_, at) => !isRepeat.has(at)), ...rest };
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

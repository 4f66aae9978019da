import { joinPieces, MINUTE, roomFor, sleep } from '@amba/common';
import type { DestinationState, Intent, Output, OutputRecord, Written } from '@amba/ports';
import type { ProducerId, RecordBatch } from './broker.ts';
import { Cluster, LATEST, partitionsByLeader, type Leaders } from './cluster.ts';
import {
  explainAnswer,
  explainAtLeastOnce,
  isLeaderChange,
  isSequenceFault,
  isTooLarge,
  noLeaderYet,
  refusesIdempotence,
} from './failures.ts';
import { findStored } from './reader.ts';
import type { KafkaConnection, KafkaSettings } from './settings.ts';

/** By `roomFor`, which counts text threefold. A topic takes batches of 1 MB by default. */
const MAX_WRITE_BYTES = 3_000_000;
/** A broker answers a request over 100 MB by hanging up, which would pass for an endless outage. */
const MAX_RECORD_BYTES = 64 * 1024 * 1024;
const LEADER_POLL_MS = 50;
/** How long we count on a broker to remember a producer id. Its default is a day. */
const REMEMBERED_MS = 10 * MINUTE;
/** Far from where a sequence wraps around. */
const LAST_SEQUENCE = 2 ** 30;
const NOT_IDEMPOTENT: ProducerId = { producerId: '-1', producerEpoch: -1 };
const NO_SEQUENCE = -1;

interface Sequenced extends ProducerId {
  /** The next sequence in each partition. */
  readonly sequences: number[];
}

interface Place extends Sequenced {
  /** Where each partition ended before the plan was made. */
  readonly offsets: number[];
  readonly plannedAt: number;
}

/** One partition's part of an intent. */
interface Share extends RecordBatch {
  readonly keys: string[];
  readonly records: OutputRecord[];
  /** No attempt to store it can have begun before this offset. */
  readonly from: number;
  /** How often it may have been sent, by this parser or another. */
  attempts: number;
  outcome?: Written;
}

type Verdict = 'taken' | 'unsent' | 'too-large' | 'out-of-sequence' | 'not-idempotent' | 'failed';

/** Writes to one topic as an idempotent producer, with acknowledgement from all replicas. */
export class Producer implements Output<Place> {
  private readonly cluster: Cluster;
  /** Kept from one attempt to the next, so that only the unanswered shares are sent again. */
  private readonly shares = new WeakMap<Intent<Place>, Share[]>();
  private leaders?: Leaders;
  private offsets: number[] = [];
  /** Replaced unless each plan is written just as it was made, so no sequence is used twice. */
  private producer?: Sequenced;
  private planned?: Place;
  private refusal?: { reason: string; at: number };
  private maxBytes = MAX_WRITE_BYTES;

  constructor(
    private readonly connection: KafkaConnection,
    private readonly settings: KafkaSettings,
  ) {
    this.cluster = new Cluster(connection, settings.topic);
  }

  /** Creates the topic if it is missing, and notices new partitions. */
  async maintain(): Promise<DestinationState> {
    this.leaders = undefined;
    await this.prepare();
    const name = `kafka:${this.cluster.id}:${this.settings.topic}`;
    return { name, atLeastOnce: this.refusal?.reason };
  }

  async plan(): Promise<{ place: Place; maxBytes: number }> {
    const producer = await this.prepare();
    this.planned = { ...producer, offsets: this.offsets, plannedAt: Date.now() };
    return { place: this.planned, maxBytes: this.maxBytes };
  }

  async write(intent: Intent<Place>, records: readonly OutputRecord[]): Promise<Written> {
    const { place } = intent;
    const shares = this.shares.get(intent) ?? this.divide(intent, records);
    this.shares.set(intent, shares);
    await this.withLeaders(async (leaders) => {
      const requests = partitionsByLeader(leaders).map(([leader, partitions]) => {
        const open = shares.filter(
          (share) => !share.outcome && partitions.includes(share.partition),
        );
        return this.send(open, place, leader);
      });
      // Every broker is waited for even if one fails, so that we know what the others stored.
      await Promise.allSettled(requests);
      await Promise.all(requests);
    });
    const stored = shares.flatMap(({ outcome }) => outcome?.stored ?? []);
    if (place === this.planned && this.producer && stored.length === intent.keys.length) {
      const sequences = [...place.sequences];
      for (const share of shares) sequences[share.partition] = share.sequence + share.keys.length;
      if (stored.length > 0 && isIdempotent(place)) this.refusal = undefined;
      this.producer = { ...this.producer, sequences };
      this.planned = undefined;
    }
    return { stored, refused: shares.flatMap(({ outcome }) => outcome?.refused ?? []) };
  }

  close(): Promise<void> {
    this.cluster.close();
    return Promise.resolve();
  }

  private prepare(): Promise<Sequenced> {
    const mayAsk = !this.refusal || performance.now() - this.refusal.at > MINUTE;
    const spent = this.producer?.sequences.some((sequence) => sequence > LAST_SEQUENCE);
    const mayImprove = mayAsk && this.producer && !isIdempotent(this.producer);
    if (this.planned || spent || mayImprove) this.producer = this.planned = undefined;
    return this.withLeaders(async ([leader]) => {
      if (this.producer) return this.producer;
      const granted = mayAsk ? await this.cluster.newProducerId(leader!) : NOT_IDEMPOTENT;
      if (typeof granted === 'string') this.noteRefusal(granted);
      const id = typeof granted === 'string' ? NOT_IDEMPOTENT : granted;
      return (this.producer = { ...id, sequences: [] });
    });
  }

  /** By the number of partitions that the topic had when the place was planned. */
  private divide({ place, keys }: Intent<Place>, records: readonly OutputRecord[]): Share[] {
    const { sequences, offsets, plannedAt, ...id } = place;
    const attempts = place === this.planned ? 0 : 1;
    const shares = offsets.map((from, partition): Share => {
      const sequence = isIdempotent(id) ? (sequences[partition] ?? 0) : NO_SEQUENCE;
      return { ...id, partition, sequence, from, attempts, keys: [], records: [] };
    });
    let next = 0;
    for (const key of keys) {
      const share = shares[partitionOf(key, shares.length)]!;
      share.keys.push(key);
      if (records[next]?.key === key) share.records.push(records[next++]!);
    }
    return shares.filter((share) => share.keys.length > 0);
  }

  /** Waits out a change of leaders, for as long as the time limit allows. */
  private async withLeaders<T>(work: (leaders: Leaders) => Promise<T>): Promise<T> {
    for (const startedAt = performance.now(); ; await sleep(LEADER_POLL_MS)) {
      try {
        return await work((this.leaders ??= await this.findLeaders()));
      } catch (error) {
        this.leaders = undefined;
        const overdue = performance.now() - startedAt > this.connection.timeoutMs;
        if (overdue || !isLeaderChange(error)) {
          throw explainAnswer(error, 'write to', this.settings.topic);
        }
      }
    }
  }

  private async findLeaders(): Promise<Leaders> {
    const { id } = this.cluster;
    const { leaders } = await this.cluster.describe();
    // In another cluster, our producer id is somebody else's.
    if (this.cluster.id !== id) this.producer = undefined;
    if (leaders.length === 0) {
      await this.cluster.createTopic(this.settings.partitions);
      throw noLeaderYet();
    }
    this.offsets = await this.cluster.offsets(leaders, LATEST);
    return leaders;
  }

  /** Gives each of one leader's shares its outcome, or rejects. */
  private async send(shares: Share[], place: Place, leader: string): Promise<void> {
    if (Math.abs(Date.now() - place.plannedAt) > REMEMBERED_MS) {
      for (const share of shares) {
        const stored = await this.lookUp(share);
        if (stored.length > 0) share.outcome = { stored, refused: [] };
      }
    }
    const open = shares.filter(({ outcome }) => !outcome);
    for (const share of open) share.attempts += 1;
    const batches = open.filter(({ records }) => records.length > 0 && !records.some(isOversized));
    const broker = this.cluster.broker(leader);
    const answers = batches.length > 0 ? await broker.produce(this.settings, batches) : [];
    let failure: Error | undefined;
    for (const share of open) {
      const answer = answers.find(({ partition }) => partition === share.partition);
      const verdict = verdictOn(share, answer);
      if (verdict === 'failed') failure = answer?.error;
      else if (await this.conclude(share, verdict)) continue;
      else if (verdict === 'too-large') this.shrink(share, shares);
      else if (verdict === 'not-idempotent') this.noteRefusal(explainAtLeastOnce(answer?.error));
    }
    if (failure) throw failure;
  }

  /** Works out what the topic holds of the share, and gives whether it holds any. */
  private async conclude(share: Share, verdict: Verdict): Promise<boolean> {
    const taken = verdict === 'taken' ? share.records.map(({ key }) => key) : [];
    // In any other case, only the topic can tell what an earlier attempt stored.
    const certain =
      taken.length === share.keys.length || (verdict === 'too-large' && share.attempts === 1);
    const found = certain ? [] : await this.lookUp(share);
    share.outcome = { stored: found.length > 0 ? found : taken, refused: [] };
    return share.outcome.stored.length > 0;
  }

  private async lookUp(share: Share): Promise<string[]> {
    return share.sequence === NO_SEQUENCE ? [] : findStored(this.cluster, this.leaders!, share);
  }

  private noteRefusal(reason: string): void {
    this.refusal = { reason, at: performance.now() };
  }

  /** A record that is too large alone is refused. Otherwise the next plans are for less. */
  private shrink(share: Share, request: Share[]): void {
    const [record, another] = share.records;
    if (record && !another) {
      share.outcome = { stored: [], refused: [{ key: record.key, reason: this.tooLarge(record) }] };
      return;
    }
    // The batch was over the topic's limit, so this never falls far below half of that limit.
    const sizes = request.flatMap(({ records }) => records.map(({ value }) => roomFor(value)));
    this.maxBytes = Math.min(this.maxBytes, sizes.reduce((sum, size) => sum + size) / 2);
  }

  private tooLarge(record: OutputRecord): string {
    const remedy = isOversized(record)
      ? 'Records over 64 MB are never sent'
      : 'Raise its max.message.bytes';
    const { length } = joinPieces(record.value);
    return `A record of ${length} bytes is too large for the topic "${this.settings.topic}". ${remedy}.`;
  }
}

function verdictOn(share: Share, answer?: { error?: Error }): Verdict {
  if (!answer) return share.records.some(isOversized) ? 'too-large' : 'unsent';
  const { error } = answer;
  if (!error) return 'taken';
  if (isTooLarge(error)) return 'too-large';
  if (!isIdempotent(share)) return 'failed';
  if (refusesIdempotence(error)) return 'not-idempotent';
  if (!isSequenceFault(error)) return 'failed';
  // A broker that finds fault with a new producer's first batch will take none.
  return share.sequence === 0 && share.attempts === 1 ? 'not-idempotent' : 'out-of-sequence';
}

function isIdempotent({ producerId }: ProducerId): boolean {
  return producerId !== NOT_IDEMPOTENT.producerId;
}

function isOversized({ value }: OutputRecord): boolean {
  return roomFor(value) > MAX_RECORD_BYTES && joinPieces(value).length > MAX_RECORD_BYTES;
}

const SEED = 0x9747b28c;
const MIXER = 0x5bd1e995;

/** The partition that Kafka's Java client would choose: MurmurHash2 of the key. */
export function partitionOf(text: string, partitions: number): number {
  const key = Buffer.from(text);
  const tailBytes = key.length % 4;
  const tailAt = key.length - tailBytes;
  let hash = SEED ^ key.length;
  for (let at = 0; at < tailAt; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIXER);
    hash = Math.imul(hash, MIXER) ^ Math.imul(word ^ (word >>> 24), MIXER);
  }
  if (tailBytes > 0) hash = Math.imul(hash ^ key.readUIntLE(tailAt, tailBytes), MIXER);
  hash = Math.imul(hash ^ (hash >>> 13), MIXER);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}

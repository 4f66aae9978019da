import { joinPieces, roomFor, sleep } from '@amba/common';
import type { Output, OutputRecord, Refusal } from '@amba/ports';
import { batchRoom } from './broker.ts';
import { Cluster, partitionsByLeader, type Leaders } from './cluster.ts';
import { explainAnswer, isLeaderChange, isTooLarge, noLeaderYet } from './failures.ts';
import type { KafkaConnection, KafkaSettings } from './settings.ts';

/** By `roomFor`, which counts text threefold. A topic takes batches of 1 MB by default. */
const MAX_WRITE_BYTES = 3_000_000;
/** A broker answers a request over 100 MB by hanging up, which would pass for an endless outage. */
const MAX_RECORD_BYTES = 64 * 1024 * 1024;
const LEADER_POLL_MS = 50;

/** The records that need no more sending, with the reason for those that are refused. */
type Finished = Map<OutputRecord, string | undefined>;

/** Writes to one topic, with acknowledgement from all replicas and one request in flight a broker. */
export class Producer implements Output {
  private readonly cluster: Cluster;
  private readonly finished = new WeakMap<readonly OutputRecord[], Finished>();
  private leaders?: Leaders;
  private maxBytes = MAX_WRITE_BYTES;

  constructor(
    private readonly connection: KafkaConnection,
    private readonly settings: KafkaSettings,
  ) {
    this.cluster = new Cluster(connection, settings.topic);
  }

  /** Creates the topic if it is missing. One small request tells whether Kafka is still there. */
  async maintain(): Promise<void> {
    this.leaders = undefined;
    await this.withLeaders(() => Promise.resolve());
  }

  async write(records: readonly OutputRecord[]): Promise<Refusal[]> {
    const finished = this.finished.get(records) ?? (new Map() as Finished);
    this.finished.set(records, finished);
    for (const record of records.filter(isOversized)) finished.set(record, this.refusal(record));
    while (finished.size < records.length) {
      await this.withLeaders((leaders) => {
        const open = records.filter((record) => !finished.has(record));
        return this.send(firstWithin(open, this.maxBytes), leaders, finished);
      });
    }
    this.finished.delete(records);
    return records.flatMap((record, index) => {
      const reason = finished.get(record);
      return reason ? [{ index, reason }] : [];
    });
  }

  close(): Promise<void> {
    this.cluster.close();
    return Promise.resolve();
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
    const { leaders } = await this.cluster.describe();
    if (leaders.length > 0) return leaders;
    await this.cluster.createTopic(this.settings.partitions);
    throw noLeaderYet();
  }

  private async send(records: OutputRecord[], leaders: Leaders, finished: Finished): Promise<void> {
    const shares = leaders.map((): OutputRecord[] => []);
    for (const record of records) shares[partitionOf(record.key, leaders.length)]!.push(record);
    const requests = partitionsByLeader(leaders).map(async ([leader, partitions]) => {
      const batches = partitions
        .map((partition) => ({ partition, records: shares[partition]! }))
        .filter((batch) => batch.records.length > 0);
      if (batches.length === 0) return;
      const outcomes = await this.cluster.broker(leader).produce(this.settings, batches);
      for (const { partition, error } of outcomes) {
        const share = shares[partition]!;
        if (!error) for (const record of share) finished.set(record, undefined);
        else if (!isTooLarge(error)) continue;
        else if (share.length === 1) finished.set(share[0]!, this.refusal(share[0]!));
        // The batch was over the topic's limit, so this never falls far below half of that limit.
        else this.maxBytes = Math.min(this.maxBytes, batchRoom(records) / 2);
      }
      const failure = outcomes.find(({ error }) => error && !isTooLarge(error));
      if (failure?.error) throw failure.error;
    });
    // Every broker is waited for even if one fails, so that we know what the others stored.
    await Promise.allSettled(requests);
    await Promise.all(requests);
  }

  private refusal(record: OutputRecord): string {
    const remedy = isOversized(record)
      ? 'Records over 64 MB are never sent'
      : 'Raise its max.message.bytes';
    const { length } = joinPieces(record.value);
    return `A record of ${length} bytes is too large for the topic "${this.settings.topic}". ${remedy}.`;
  }
}

function isOversized({ value }: OutputRecord): boolean {
  return roomFor(value) > MAX_RECORD_BYTES && joinPieces(value).length > MAX_RECORD_BYTES;
}

/** The first records that fit the limit together, and at least one. */
function firstWithin(records: OutputRecord[], maxBytes: number): OutputRecord[] {
  let bytes = 0;
  const over = records.findIndex((record) => (bytes += batchRoom([record])) > maxBytes);
  return over === -1 ? records : records.slice(0, Math.max(1, over));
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

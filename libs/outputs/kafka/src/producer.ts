import { sleep, type Pieces } from '@amba/common';
import type { KafkaConnection, KafkaSinkConfig } from '@amba/config';
import type { Address } from './address.ts';
import { Arena } from './arena.ts';
import { Cluster, type Leaders } from './cluster.ts';
import { explainAnswer, isLeaderChange, isTooLarge, noLeaderYet } from './failures.ts';
import { groupBy } from './group-by.ts';
import { produce } from './kafkajs.ts';
import { partitionOf } from './partition.ts';
import { encodeBatch, recordBytes, type EncodedRecord } from './record-batch.ts';

/** Just under a topic's default max.message.bytes. */
const MAX_REQUEST_BYTES = 1_048_000;
/** A broker answers a request over 100 MB by hanging up, which would pass for an endless outage. */
const MAX_RECORD_BYTES = 64 * 1024 * 1024;
const LEADER_POLL_MS = 50;

type Records = readonly { key: string; value: Pieces }[];

interface Delivery extends EncodedRecord {
  outcome?: 'stored' | 'too large';
}

interface Job {
  readonly deliveries: Delivery[];
  readonly arena: Arena;
}

/** Writes to one topic, with acknowledgement from all replicas and one request in flight a broker. */
export class TopicProducer {
  private readonly cluster: Cluster;
  private readonly unfinished = new WeakMap<Records, Job>();
  private spareArena?: Arena;
  private leaders?: Leaders;
  private maxRequestBytes = MAX_REQUEST_BYTES;
  private progressAt = 0;

  constructor(
    private readonly connection: KafkaConnection,
    private readonly config: KafkaSinkConfig,
  ) {
    this.cluster = new Cluster(connection);
  }

  /** Creates the topic if it is missing. One small request tells whether Kafka is still there. */
  async maintain(): Promise<void> {
    this.leaders = undefined;
    await this.withLeaders(() => Promise.resolve());
  }

  /** Gives the records that Kafka refuses for good. After a failure, pass the same array again. */
  async write(records: Records): Promise<{ index: number; reason: string }[]> {
    const job = this.unfinished.get(records) ?? this.begin(records);
    const { deliveries, arena } = job;
    this.unfinished.set(records, job);
    while (deliveries.some(isOpen)) {
      await this.withLeaders((leaders) => this.sendAll(job, leaders));
    }
    this.unfinished.delete(records);
    // Only now, when no retry and no socket can need its bytes.
    this.spareArena = arena;
    return deliveries.flatMap(({ outcome, value }, index) =>
      outcome === 'stored' ? [] : [{ index, reason: this.tooLarge(value) }],
    );
  }

  close(): Promise<void> {
    this.cluster.close();
    return Promise.resolve();
  }

  private begin(records: Records): Job {
    const arena = this.spareArena?.clear() ?? new Arena();
    this.spareArena = undefined;
    return { arena, deliveries: records.map((record) => toDelivery(record, arena)) };
  }

  /** Waits out a change of leaders, for as long as the time limit allows. */
  private async withLeaders(work: (leaders: Leaders) => Promise<void>): Promise<void> {
    this.progressAt = performance.now();
    for (;;) {
      try {
        this.leaders ??= await this.findLeaders();
        return await work(this.leaders);
      } catch (error) {
        this.leaders = undefined;
        const overdue = performance.now() - this.progressAt > this.connection.timeoutMs;
        if (overdue || !isLeaderChange(error)) {
          throw explainAnswer(error, 'write to', this.config.topic);
        }
        await sleep(LEADER_POLL_MS);
      }
    }
  }

  private async findLeaders(): Promise<Leaders> {
    const { topic, partitions } = this.config;
    const leaders = await this.cluster.leaders(topic);
    if (leaders) return leaders;
    await this.cluster.createTopic(topic, partitions).catch((error: unknown) => {
      throw explainAnswer(error, 'create', topic);
    });
    throw noLeaderYet();
  }

  /** Waits for every broker even if one fails, so that we know what the others stored. */
  private async sendAll({ deliveries, arena }: Job, leaders: Leaders): Promise<void> {
    const partitionFor = ({ key }: Delivery): number => partitionOf(key, leaders.length);
    const queues = groupBy(
      deliveries.filter(isOpen),
      (delivery) => leaders[partitionFor(delivery)] as Address,
    );
    const results = await Promise.allSettled(
      queues.map(async ([leader, queue]) => {
        for (const part of inParts(queue, this.maxRequestBytes)) {
          await this.send(leader, groupBy(part, partitionFor), arena);
          // What must be sent again goes before later records, so a partition keeps its order.
          if (part.some(isOpen)) return;
        }
      }),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async send(
    leader: Address,
    partitions: [number, Delivery[]][],
    arena: Arena,
  ): Promise<void> {
    const { topic, compression } = this.config;
    const batches = await Promise.all(
      partitions.map(async ([partition, deliveries]) => ({
        partition,
        batch: await encodeBatch(deliveries, compression, Date.now(), arena),
      })),
    );
    const outcomes = await this.cluster.request(leader, (broker) =>
      produce(broker, topic, batches, this.connection.timeoutMs),
    );
    const sent = new Map(partitions);
    let failure: Error | undefined;
    for (const { partition, error } of outcomes) {
      if (error && !isTooLarge(error)) failure = error;
      else this.settle(sent.get(partition) ?? [], error ? 'too large' : 'stored');
    }
    if (failure) throw failure;
  }

  private settle(batch: Delivery[], outcome: Delivery['outcome']): void {
    this.progressAt = performance.now();
    if (outcome === 'stored' || batch.length === 1) {
      for (const delivery of batch) delivery.outcome = outcome;
    } else {
      // The batch was over the topic's limit, so this never falls far below half of that limit.
      const bytes = batch.reduce((sum, delivery) => sum + recordBytes(delivery), 0);
      this.maxRequestBytes = Math.min(this.maxRequestBytes, bytes / 2);
    }
  }

  private tooLarge(value: Buffer): string {
    const remedy =
      value.length > MAX_RECORD_BYTES
        ? 'Records over 64 MB are never sent'
        : 'Raise its max.message.bytes';
    return `A record of ${value.length} bytes is too large for the topic "${this.config.topic}". ${remedy}.`;
  }
}

function toDelivery({ key, value }: Records[number], arena: Arena): Delivery {
  const bytes = arena.bytesOf(value);
  const outcome = bytes.length > MAX_RECORD_BYTES ? 'too large' : undefined;
  return { key: arena.bytesOf(key), value: bytes, outcome };
}

function isOpen({ outcome }: Delivery): boolean {
  return outcome === undefined;
}

/** Runs of records within the limit. A record that is over it goes alone. */
function* inParts(deliveries: Delivery[], maxBytes: number): Generator<Delivery[]> {
  let part: Delivery[] = [];
  let bytes = 0;
  for (const delivery of deliveries) {
    if (part.length > 0 && bytes + recordBytes(delivery) > maxBytes) {
      yield part;
      part = [];
      bytes = 0;
    }
    part.push(delivery);
    bytes += recordBytes(delivery);
  }
  yield part;
}

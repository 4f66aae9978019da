import { UserError } from '@amba/common';
import type { Finding } from '@amba/ports';
import { Broker, type ProducerId } from './broker.ts';
import {
  errorType,
  explainAnswer,
  explainAtLeastOnce,
  isBrokerAnswer,
  isLeaderChange,
  noLeaderYet,
  refusesIdempotence,
} from './failures.ts';
import type { KafkaConnection } from './settings.ts';

/** The address of each partition's leader, by partition number. */
export type Leaders = string[];

interface Metadata {
  brokers: { nodeId: number; host: string; port: number }[];
  clusterId: string | null;
  controllerId: number;
  topicMetadata: [{ partitionMetadata: { partitionId: number; leader: number }[] }];
}

export const EARLIEST = -2;
export const LATEST = -1;

/** The brokers of one topic, with at most one connection to each. */
export class Cluster {
  /** As of the last `describe`. */
  id = '';
  private readonly brokers = new Map<string, Broker>();
  /** The configured broker that last told us about the others. */
  private guide?: Broker;
  private closed = false;

  constructor(
    private readonly connection: KafkaConnection,
    readonly topic: string,
  ) {}

  /** A connection that has ended is replaced. */
  broker(address: string): Broker {
    if (this.closed) throw new Error('The connection to Kafka is closed');
    const known = this.brokers.get(address);
    if (known?.usable) return known;
    known?.end();
    const broker = new Broker(address, this.connection);
    this.brokers.set(address, broker);
    return broker;
  }

  /** The addresses are those that the brokers advertise. A missing topic has no leaders. */
  async describe(): Promise<{ addresses: string[]; controller?: string; leaders: Leaders }> {
    const { brokers, clusterId, controllerId, topicMetadata } = await this.metadata();
    this.id = clusterId ?? '';
    const addresses = new Map<number, string>();
    for (const { nodeId, host, port } of brokers) {
      addresses.set(nodeId, host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`);
    }
    const leaders: Leaders = [];
    for (const { partitionId, leader } of topicMetadata[0].partitionMetadata) {
      const address = addresses.get(leader);
      if (!address) throw noLeaderYet();
      leaders[partitionId] = address;
    }
    return { addresses: [...addresses.values()], controller: addresses.get(controllerId), leaders };
  }

  /** It is no failure if another parser was quicker. */
  async createTopic(numPartitions: number): Promise<void> {
    const { addresses, controller } = await this.describe();
    if (!controller) throw new Error('Kafka has no controller yet. Check that it has started.');
    const topics = [{ topic: this.topic, numPartitions, ...replicationOn(addresses.length) }];
    await this.broker(controller)
      .request('CreateTopics', { topics, timeout: this.connection.timeoutMs })
      .catch((error: unknown) => {
        if (errorType(error) === 'TOPIC_ALREADY_EXISTS') return;
        throw explainAnswer(error, 'create', this.topic);
      });
  }

  /** One that nobody has used, or the reason why this broker gives none. */
  async newProducerId(address: string): Promise<ProducerId | string> {
    const broker = this.broker(address);
    if (!(await broker.offers('InitProducerId'))) return 'Kafka does not offer idempotent writes.';
    const request = { transactionalId: null, transactionTimeout: 0 };
    return broker.request<ProducerId>('InitProducerId', request).then(
      ({ producerId, producerEpoch }) => ({ producerId, producerEpoch }),
      (error: unknown) => {
        if (refusesIdempotence(error)) return explainAtLeastOnce(error);
        throw error;
      },
    );
  }

  /** Where each partition starts or ends. */
  async offsets(leaders: Leaders, timestamp: typeof EARLIEST | typeof LATEST): Promise<number[]> {
    type Answer = { responses: [{ partitions: { partition: number; offset: string }[] }] };
    const offsets: number[] = [];
    for (const [leader, numbers] of partitionsByLeader(leaders)) {
      const partitions = numbers.map((partition) => ({ partition, timestamp }));
      const request = { isolationLevel: 0, topics: [{ topic: this.topic, partitions }] };
      const { responses } = await this.broker(leader).request<Answer>('ListOffsets', request);
      for (const found of responses[0].partitions) offsets[found.partition] = Number(found.offset);
    }
    return offsets;
  }

  /** Ends every request in flight at once. */
  close(): void {
    this.closed = true;
    for (const broker of this.brokers.values()) broker.end();
  }

  /** Without a working guide all configured brokers are asked at once, so a dead one costs no time. */
  private async metadata(): Promise<Metadata> {
    // We create the topic ourselves, so that it gets the configured number of partitions.
    const request = { topics: [this.topic], allowAutoTopicCreation: false };
    const candidates = this.guide?.usable
      ? [this.guide]
      : this.connection.brokers.map((address) => this.broker(address));
    const answers = candidates.map(async (broker) => {
      const answer = broker.request<Metadata>('Metadata', request, 'UNKNOWN_TOPIC_OR_PARTITION');
      await answer.catch((error: unknown) => {
        if (!isBrokerAnswer(error)) throw error;
      });
      return { broker, answer };
    });
    const first = await Promise.any(answers).catch(({ errors }: AggregateError) => {
      throw errors.find((error) => error instanceof UserError) ?? errors[0];
    });
    this.guide = first.broker;
    return first.answer;
  }
}

/** Up to three copies, of which one may be missing. A lone broker's own default is kept. */
function replicationOn(brokers: number): object {
  if (brokers === 1) return { replicationFactor: -1 };
  const replicationFactor = Math.min(brokers, 3);
  const configEntries = [{ name: 'min.insync.replicas', value: String(replicationFactor - 1) }];
  return { replicationFactor, configEntries };
}

export function partitionsByLeader(leaders: Leaders): [leader: string, partitions: number[]][] {
  const partitions = [...leaders.keys()];
  return [...new Set(leaders)].map((one) => [one, partitions.filter((n) => leaders[n] === one)]);
}

/** Logs in to every broker and looks for the topic. Creates nothing. */
export async function checkTopic(connection: KafkaConnection, topic: string): Promise<Finding> {
  if (connection.brokers.length === 0) {
    return { note: 'KAFKA_BROKERS is not set: "up" starts a local Kafka' };
  }
  const cluster = new Cluster(connection, topic);
  try {
    const { addresses, leaders } = await cluster.describe();
    // A broker that answers may still advertise an address that we cannot reach.
    await Promise.all(addresses.map((one) => cluster.broker(one).request('ApiVersions', {})));
    // A broker that has just started has no ids to give yet, which says nothing about our rights.
    const producer = await cluster.newProducerId(addresses[0]!).catch((error: unknown) => {
      if (!isLeaderChange(error)) throw error;
    });
    if (typeof producer === 'string') {
      return { note: `${producer} Delivery is at least once: a fault can repeat a batch.` };
    }
    if (leaders.length > 0) return { ok: `Kafka has the topic ${topic}` };
    return { note: `Kafka has no topic ${topic} yet: a parser creates it if it has the right` };
  } catch (error) {
    throw explainAnswer(error, 'describe', topic);
  } finally {
    cluster.close();
  }
}

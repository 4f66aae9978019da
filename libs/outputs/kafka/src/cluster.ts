import { UserError } from '@amba/common';
import type { KafkaConnection } from '@amba/config';
import { nameOf, parseAddress, type Address } from './address.ts';
import { errorType, isBrokerAnswer, noLeaderYet } from './failures.ts';
import type { Broker, Metadata } from './kafkajs.ts';
import { Link } from './link.ts';

/** The address of each partition's leader, by partition number. */
export type Leaders = Address[];

/** Finds brokers, and holds at most one link to each. A link that has ended is replaced on use. */
export class Cluster {
  private readonly links = new Map<string, Link>();
  /** The configured broker that last told us about the others. */
  private guide?: Address;
  private closed = false;

  constructor(private readonly connection: KafkaConnection) {}

  async request<T>(address: Address, send: (broker: Broker) => Promise<T>): Promise<T> {
    if (this.closed) throw new Error('The connection to Kafka is closed');
    let link = this.links.get(nameOf(address));
    if (!link || link.ended) {
      link = new Link(address, this.connection);
      this.links.set(nameOf(address), link);
    }
    return link.request(send);
  }

  /** The addresses that the brokers advertise. */
  async brokers(): Promise<Address[]> {
    return (await this.metadata([])).brokers;
  }

  /** Partitions with the same leader share one address object. Nothing for a missing topic. */
  async leaders(topic: string): Promise<Leaders | undefined> {
    try {
      return leadersIn(await this.metadata([topic]));
    } catch (error) {
      if (errorType(error) === 'UNKNOWN_TOPIC_OR_PARTITION') return undefined;
      throw error;
    }
  }

  /** With the broker's default replication. It is no failure if another replica was quicker. */
  async createTopic(topic: string, numPartitions: number): Promise<void> {
    const { brokers, controllerId } = await this.metadata([]);
    const controller = brokers.find(({ nodeId }) => nodeId === controllerId);
    if (!controller) throw new Error('Kafka has no controller yet. Check that it has started.');
    const topics = [{ topic, numPartitions, replicationFactor: -1 }];
    await this.request(controller, (broker) =>
      broker.createTopics({ topics, timeout: this.connection.timeoutMs }),
    ).catch((error: unknown) => {
      if (errorType(error) !== 'TOPIC_ALREADY_EXISTS') throw error;
    });
  }

  /** Ends every request in flight at once. */
  close(): void {
    this.closed = true;
    for (const link of this.links.values()) link.end();
  }

  /** Without a working guide all configured brokers are asked at once, so a dead one costs no time. */
  private async metadata(topics: string[]): Promise<Metadata> {
    const guide = this.guide && !this.links.get(nameOf(this.guide))?.ended && this.guide;
    const candidates = guide ? [guide] : this.connection.brokers.map(parseAddress);
    const answers = candidates.map(async (address) => {
      const answer = this.request(address, (broker) => broker.metadata(topics));
      await answer.catch((error: unknown) => {
        if (!isBrokerAnswer(error)) throw error;
      });
      return { address, answer };
    });
    const first = await Promise.any(answers).catch(({ errors }: AggregateError) => {
      throw errors.find((error) => error instanceof UserError) ?? errors[0];
    });
    this.guide = first.address;
    return first.answer;
  }
}

function leadersIn({ brokers, topicMetadata }: Metadata): Leaders {
  const addresses = new Map(brokers.map((broker) => [broker.nodeId, broker]));
  const leaders: Leaders = [];
  for (const { partitionId, leader } of topicMetadata[0]?.partitionMetadata ?? []) {
    const address = addresses.get(leader);
    if (!address) throw noLeaderYet();
    leaders[partitionId] = address;
  }
  return leaders;
}

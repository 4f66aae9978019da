import { SECOND, sleep, UserError } from '@amba/common';
import type { KafkaConnection } from '@amba/config';
import type { Address } from './address.ts';
import { Cluster, type Leaders } from './cluster.ts';
import { errorType, explainAnswer } from './failures.ts';
import { groupBy } from './group-by.ts';
import type { FetchedPartition } from './kafkajs.ts';

const EARLIEST = -2;
const LATEST = -1;
const READ_UNCOMMITTED = 0;
const FETCH_BYTES = 1024 * 1024;
const FETCH_WAIT_MS = 500;
const RETRY_MS = 250;
const LEADERS_MAX_AGE_MS = 30 * SECOND;

export interface FollowOptions {
  fromBeginning: boolean;
  signal: AbortSignal;
  /** Called once, when every record written from then on is sure to be seen. */
  onReady?: () => void;
}

/**
 * Reads a topic until the signal is aborted. It joins no group, so it starts at once and leaves no
 * trace. Outages are waited out; a refused login or a missing right rejects.
 */
export async function followTopic(
  connection: KafkaConnection,
  topic: string,
  { fromBeginning, signal, onReady }: FollowOptions,
  onRecord: (value: Buffer) => void | Promise<void>,
): Promise<void> {
  const cluster = new Cluster(connection);
  const reader = new TopicReader(cluster, topic, Math.min(FETCH_WAIT_MS, connection.timeoutMs / 2));
  const close = (): void => cluster.close();
  const persist = async <T>(step: () => Promise<T>): Promise<T | undefined> => {
    while (!signal.aborted) {
      try {
        return await step();
      } catch (error) {
        const explained = explainAnswer(error, 'read', topic);
        if (explained instanceof UserError) throw explained;
        await sleep(RETRY_MS, signal);
      }
    }
    return undefined;
  };

  signal.addEventListener('abort', close);
  try {
    await persist(() => reader.locate(fromBeginning ? EARLIEST : LATEST));
    if (!signal.aborted) onReady?.();
    while (!signal.aborted) {
      for (const value of (await persist(() => reader.read())) ?? []) {
        if (!signal.aborted) await onRecord(value);
      }
    }
  } finally {
    signal.removeEventListener('abort', close);
    close();
  }
}

class TopicReader {
  /** The next offset to read in each partition. */
  private readonly positions = new Map<number, bigint>();
  private leaders?: Leaders;
  private locatedAt = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly topic: string,
    private readonly waitMs: number,
  ) {}

  /** Finds the leaders, and a position in each partition that has none. */
  async locate(timestamp: number): Promise<void> {
    const leaders = await this.cluster.leaders(this.topic);
    if (!leaders) this.positions.clear();
    for (const [leader, all] of partitionsByLeader(leaders ?? [])) {
      const partitions = all
        .filter((partition) => !this.positions.has(partition))
        .map((partition) => ({ partition, timestamp }));
      if (partitions.length === 0) continue;
      const topics = [{ topic: this.topic, partitions }];
      const { responses } = await this.cluster.request(leader, (broker) =>
        broker.listOffsets({ isolationLevel: READ_UNCOMMITTED, topics }),
      );
      for (const { partition, offset } of responses.flatMap((topic) => topic.partitions)) {
        this.positions.set(partition, BigInt(offset));
      }
    }
    this.leaders = leaders;
    this.locatedAt = performance.now();
  }

  async read(): Promise<Buffer[]> {
    // All that a topic or partition holds is new to us if it appeared after we started.
    if (!this.leaders || performance.now() - this.locatedAt > LEADERS_MAX_AGE_MS) {
      await this.locate(EARLIEST);
    }
    if (!this.leaders) throw new Error('The topic does not exist yet');
    try {
      const fetches = partitionsByLeader(this.leaders).map((share) => this.fetch(...share));
      return (await Promise.all(fetches)).flat().flatMap((fetched) => this.advance(fetched));
    } catch (error) {
      this.leaders = undefined;
      if (errorType(error) === 'OFFSET_OUT_OF_RANGE') {
        this.positions.delete((error as { partition: number }).partition);
      }
      throw error;
    }
  }

  private async fetch(leader: Address, numbers: number[]): Promise<FetchedPartition[]> {
    const partitions = numbers.map((partition) => ({
      partition,
      fetchOffset: String(this.positions.get(partition)),
      maxBytes: FETCH_BYTES,
    }));
    const topics = [{ topic: this.topic, partitions }];
    const { responses } = await this.cluster.request(leader, (broker) =>
      broker.fetch({ isolationLevel: READ_UNCOMMITTED, maxWaitTime: this.waitMs, topics }),
    );
    return responses.flatMap((topic) => topic.partitions);
  }

  private advance({ partition, messages }: FetchedPartition): Buffer[] {
    // The broker sends whole batches, and the first may begin before our position.
    const position = this.positions.get(partition) ?? 0n;
    const fresh = messages.filter(({ offset }) => BigInt(offset) >= position);
    const last = fresh.at(-1);
    if (last) this.positions.set(partition, BigInt(last.offset) + 1n);
    return fresh.flatMap(({ value, isControlRecord }) =>
      value && !isControlRecord ? [value] : [],
    );
  }
}

function partitionsByLeader(leaders: Leaders): [Address, number[]][] {
  return groupBy(leaders.keys(), (partition) => leaders[partition] as Address);
}

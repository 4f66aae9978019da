import { SECOND, sleep, UserError } from '@amba/common';
import type { Follower } from '@amba/ports';
import {
  checkTopic,
  Cluster,
  EARLIEST,
  LATEST,
  partitionsByLeader,
  type Leaders,
} from './cluster.ts';
import { errorType, explainAnswer } from './failures.ts';
import type { KafkaConnection } from './settings.ts';

const FETCH_BYTES = 1024 * 1024;
const FETCH_WAIT_MS = 500;
const RETRY_MS = 250;
const LEADERS_MAX_AGE_MS = 30 * SECOND;

interface Message {
  offset: string;
  key: Buffer | null;
  value: Buffer | null;
  batchContext?: { producerId: string };
  isControlRecord?: boolean;
}

/**
 * Reads a topic until the signal is aborted. It joins no group, so it starts at once and leaves no
 * trace. Outages are waited out; a refused login or a missing right rejects.
 */
export async function followTopic(
  connection: KafkaConnection,
  topic: string,
  { fromBeginning, signal, onRecord, onReady, onWait }: Follower,
): Promise<void> {
  if (connection.brokers.length === 0) throw new UserError('KAFKA_BROKERS is not set.');
  if (onWait) await checkTopic(connection, topic).catch(onWait);
  const cluster = new Cluster(connection, topic);
  const waitMs = Math.min(FETCH_WAIT_MS, connection.timeoutMs / 2);
  /** The next offset to read in each partition. */
  let positions: (number | undefined)[] | undefined;
  let leaders: Leaders = [];
  let locateAt = 0;

  async function read(): Promise<Message[]> {
    if (performance.now() >= locateAt) {
      ({ leaders } = await cluster.describe());
      // All that a topic or partition holds is new to us if it appeared after we started.
      const starts = await cluster.offsets(leaders, positions || fromBeginning ? EARLIEST : LATEST);
      if (!positions) onReady?.();
      positions = starts.map((start, partition) => positions?.[partition] ?? start);
      locateAt = performance.now() + LEADERS_MAX_AGE_MS;
    }
    if (leaders.length === 0) throw new Error('The topic does not exist yet');
    const next = [...positions!];
    const fetches = partitionsByLeader(leaders).map(([leader, partitions]) =>
      fetchFrom(cluster, leader, partitions, next, waitMs),
    );
    const messages = (await Promise.all(fetches)).flat();
    positions = next;
    return messages;
  }

  async function waitOut(error: unknown): Promise<Message[]> {
    const explained = explainAnswer(error, 'read', topic);
    if (explained instanceof UserError) throw explained;
    if (positions && errorType(error) === 'OFFSET_OUT_OF_RANGE') {
      positions[(error as { partition: number }).partition] = undefined;
    }
    locateAt = 0;
    await sleep(RETRY_MS, signal);
    return [];
  }

  const close = (): void => cluster.close();
  signal.addEventListener('abort', close);
  try {
    while (!signal.aborted) {
      for (const { value, isControlRecord } of await read().catch(waitOut)) {
        if (value && !isControlRecord && !signal.aborted) await onRecord(value);
      }
    }
  } finally {
    signal.removeEventListener('abort', close);
    close();
  }
}

/**
 * Which of the keys a producer has stored in a partition since the offset `from`. They came in one
 * batch, so the search ends at the first. It finds none where we may not or cannot read.
 */
export async function findStored(
  cluster: Cluster,
  leaders: Leaders,
  wanted: { partition: number; producerId: string; keys: string[]; from: number },
): Promise<string[]> {
  const { partition, producerId, from } = wanted;
  const keys = new Set(wanted.keys);
  const positions = await cluster.offsets(leaders, EARLIEST);
  const end = (await cluster.offsets(leaders, LATEST))[partition]!;
  // An offset beyond the end is one of an earlier topic of this name.
  if (from <= end) positions[partition] = Math.max(from, positions[partition]!);
  while (positions[partition]! < end) {
    const messages = await fetchFrom(cluster, leaders[partition]!, [partition], positions, 0).catch(
      (error: unknown) => {
        if (explainAnswer(error, 'read', cluster.topic) instanceof UserError) return [];
        throw error;
      },
    );
    const found = messages
      .filter(({ batchContext }) => batchContext?.producerId === producerId)
      .map(({ key }) => String(key))
      .filter((key) => keys.has(key));
    if (found.length > 0 || messages.length === 0) return found;
  }
  return [];
}

/** The next messages of one leader's partitions. It moves `positions` past them. */
async function fetchFrom(
  cluster: Cluster,
  leader: string,
  numbers: number[],
  positions: (number | undefined)[],
  maxWaitTime: number,
): Promise<Message[]> {
  type Answer = { responses: { partitions: { partition: number; messages: Message[] }[] }[] };
  const partitions = numbers.map((partition) => ({
    partition,
    fetchOffset: String(positions[partition]),
    maxBytes: FETCH_BYTES,
  }));
  const topics = [{ topic: cluster.topic, partitions }];
  const limits = { maxWaitTime, minBytes: 1, maxBytes: numbers.length * FETCH_BYTES };
  const request = { isolationLevel: 0, ...limits, topics };
  const { responses } = await cluster.broker(leader).request<Answer>('Fetch', request);
  return (responses[0]?.partitions ?? []).flatMap(({ partition, messages }) => {
    // The broker sends whole batches, and the first may begin before our position.
    const fresh = messages.filter(({ offset }) => Number(offset) >= positions[partition]!);
    if (fresh.length > 0) positions[partition] = Number(fresh.at(-1)!.offset) + 1;
    return fresh;
  });
}

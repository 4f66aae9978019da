/**
 * All that we know of the inside of kafkajs, which is unmaintained and pinned to 2.2.4.
 *
 * We use its `Broker` (framing, SASL, versions, codecs) and not the producer on top of it, which
 * hides which partitions of a failed send were stored and goes on retrying after `disconnect()`.
 */
import type { Socket } from 'node:net';
import type { Broker as PublicBroker, BrokerMetadata, ISocketFactory, ITopicConfig } from 'kafkajs';
import BrokerClass from 'kafkajs/src/broker/index.js';
import Connection from 'kafkajs/src/network/connection.js';
import ConnectionPool from 'kafkajs/src/network/connectionPool.js';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import errors from 'kafkajs/src/protocol/error.js';
import produceResponse from 'kafkajs/src/protocol/requests/produce/v7/response.js';
import type { KafkaConnection } from '@amba/config';
import type { Address } from './address.ts';

export interface FetchedPartition {
  partition: number;
  messages: { offset: string; value: Buffer | null; isControlRecord?: boolean }[];
}

export type Metadata = BrokerMetadata & { controllerId: number };

export interface Broker {
  connectionPool: ConnectionPool;
  connect(): Promise<void>;
  metadata(topics: string[]): Promise<Metadata>;
  createTopics(request: { topics: ITopicConfig[]; timeout: number }): Promise<unknown>;
  listOffsets(request: {
    isolationLevel: number;
    topics: { topic: string; partitions: { partition: number; timestamp: number }[] }[];
  }): Promise<{ responses: { partitions: { partition: number; offset: string }[] }[] }>;
  fetch(
    request: Parameters<PublicBroker['fetch']>[0],
  ): Promise<{ responses: { partitions: FetchedPartition[] }[] }>;
}

const CLIENT_ID = 'amba-twitter';
const ignore = (): void => undefined;
const silent = {
  namespace: () => silent,
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
};
let patched = false;

function patch(): void {
  if (patched) return;
  patched = true;

  // With nothing queued, the original re-arms itself with a negative delay, for ever.
  const { scheduleCheckPendingRequests } = RequestQueue.prototype;
  RequestQueue.prototype.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
  };

  // The answer of a server that is not Kafka must not become an uncaught exception.
  const { processData } = Connection.prototype;
  Connection.prototype.processData = function (data) {
    try {
      processData.call(this, data);
    } catch {
      this.socket.destroy(new Error('the answer is not in the Kafka protocol'));
    }
  };
}

/** A broker that never retries and runs no timer while idle. The caller sets the deadlines. */
export function createBroker(
  { host, port }: Address,
  { sasl, timeoutMs }: KafkaConnection,
  openSocket: (onConnect: () => void) => Socket,
): Broker {
  patch();
  const socketFactory: ISocketFactory = ({ onConnect }) => openSocket(onConnect);
  const connectionPool = new ConnectionPool({
    host,
    port,
    sasl,
    socketFactory,
    clientId: CLIENT_ID,
    connectionTimeout: 2 * timeoutMs,
    enforceRequestTimeout: false,
    logger: silent,
  });
  // We create topics ourselves, so that they get the configured number of partitions.
  const options = { connectionPool, logger: silent, allowAutoTopicCreation: false };
  return new BrokerClass(options) as Broker;
}

const PRODUCE = { apiName: 'Produce', apiKey: 0, apiVersion: 7 };
const ALL_REPLICAS = -1;

/** Sends one encoded record batch for each partition, and gives each partition's own outcome. */
export async function produce(
  broker: Broker,
  topic: string,
  batches: { partition: number; batch: Buffer }[],
  timeoutMs: number,
): Promise<{ partition: number; error?: Error }[]> {
  const connection = await broker.connectionPool.getConnection();
  await connection.authenticate(); // again, if the broker limits a login's lifetime
  const head = new Encoder()
    .writeString(null) // no transaction
    .writeInt16(ALL_REPLICAS)
    .writeInt32(timeoutMs)
    .writeInt32(1) // one topic
    .writeString(topic)
    .writeInt32(batches.length);
  const body = batches.flatMap(({ partition, batch }) => [int32s(partition, batch.length), batch]);
  // Only decoded: kafkajs's `parse` throws the first partition's error and drops the other outcomes.
  const response = await produceResponse.decode(await exchange(connection, [head.buffer, ...body]));
  connection.requestQueue.maybeThrottle(response.clientSideThrottleTime);
  return response.topics
    .flatMap(({ partitions }) => partitions)
    .map(({ partition, errorCode }) => ({
      partition,
      error: errorCode === 0 ? undefined : errors.createErrorFromCode(errorCode),
    }));
}

/** In place of `Connection.send`, which copies the whole request twice to put two headers on it. */
async function exchange(connection: Connection, body: Buffer[]): Promise<Buffer> {
  connection.failIfNotConnected();
  const correlationId = connection.nextCorrelationId();
  const header = new Encoder()
    .writeInt16(PRODUCE.apiKey)
    .writeInt16(PRODUCE.apiVersion)
    .writeInt32(correlationId)
    .writeString(CLIENT_ID).buffer;
  const size = body.reduce((sum, piece) => sum + piece.length, header.length);
  const sendRequest = (): void => {
    connection.socket.cork();
    for (const piece of [int32s(size), header, ...body]) connection.socket.write(piece);
    connection.socket.uncork();
  };
  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) => {
    const entry = { ...PRODUCE, correlationId, resolve, reject };
    connection.requestQueue.push({ entry, expectResponse: true, sendRequest });
  });
  return payload;
}

function int32s(...numbers: number[]): Buffer {
  return numbers.reduce((encoder, n) => encoder.writeInt32(n), new Encoder(8)).buffer;
}

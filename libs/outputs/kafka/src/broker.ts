/**
 * Kafka's protocol on one socket, and all that we know of the inside of kafkajs, which is
 * unmaintained and pinned to 2.2.4. We take two things from it: its codecs and its logins.
 * Its producer hides which partitions of a failed request were stored, its connection goes on
 * retrying after it is closed, and its encoder copies each record many times.
 */
import net from 'node:net';
import tls from 'node:tls';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { MINUTE, roomFor, withDeadline, writePieces } from '@amba/common';
import type { OutputRecord } from '@amba/ports';
import { createCRC32, type IHasher } from 'hash-wasm';
import Authenticator from 'kafkajs/src/broker/saslAuthenticator/index.js';
import protocol, { type Exchange, type Versions } from 'kafkajs/src/protocol/requests/index.js';
import { explainConnection, isBrokerAnswer } from './failures.ts';
import type { KafkaConnection, KafkaSettings } from './settings.ts';

const API_KEYS = {
  Produce: 0,
  Fetch: 1,
  ListOffsets: 2,
  Metadata: 3,
  ApiVersions: 18,
  CreateTopics: 19,
  InitProducerId: 22,
};
type Api = keyof typeof API_KEYS;

const CLIENT_ID = 'amba-twitter';
const ALL_REPLICAS = -1;
const ignore = (): void => undefined;
const silent = { namespace: () => silent, debug: ignore, error: ignore };

/** A broker stores a producer's batches only in the order of their sequence, and each only once. */
export interface ProducerId {
  readonly producerId: string;
  readonly producerEpoch: number;
}

export interface RecordBatch extends ProducerId {
  readonly partition: number;
  /** How many records this producer has stored in the partition before. */
  readonly sequence: number;
  readonly records: readonly OutputRecord[];
}

interface Waiting {
  readonly id: number;
  resolve(answer: Buffer): void;
  reject(error: Error): void;
}

/** A connection to one broker. Once it has ended it stays ended, so nothing is sent late. */
export class Broker {
  private socket?: net.Socket;
  private failure?: Error;
  private connecting?: Promise<void>;
  /** Every broker answers version 0 of the request for its versions. */
  private versions: Versions = { [API_KEYS.ApiVersions]: { maxVersion: 0 } };
  private loginEndsAt = Infinity;
  /** A broker that enforces a quota reads nothing from us until then. */
  private throttledUntil = 0;
  /** A broker answers in the order of the requests. */
  private readonly waiting: Waiting[] = [];
  private correlationId = 0;
  /** Used for one write after another, since fresh buffers drive V8 into full collections. */
  private memory = Buffer.alloc(0);

  constructor(
    private readonly address: string,
    private readonly connection: KafkaConnection,
  ) {}

  get usable(): boolean {
    return !this.failure && performance.now() < this.loginEndsAt;
  }

  offers(api: Api): Promise<boolean> {
    return this.whenConnected(() => Promise.resolve(API_KEYS[api] in this.versions));
  }

  /** Rejects with the answer's first error code, unless `tolerate` names that code. */
  request<Answer>(api: Api, fields: object, tolerate?: string): Promise<Answer> {
    return this.whenConnected(() => this.ask(this.exchangeFor(api, fields), tolerate));
  }

  /** Sends one batch for each partition, and gives each partition's own outcome. */
  produce(
    { topic, compression }: KafkaSettings,
    batches: readonly RecordBatch[],
  ): Promise<{ partition: number; error?: Error }[]> {
    return this.whenConnected(async () => {
      const fields = { acks: ALL_REPLICAS, timeout: this.connection.timeoutMs };
      const topicData = [{ topic, partitions: [] }];
      const exchange = this.exchangeFor('Produce', { ...fields, topicData });
      // kafkajs's request ends with its count of partitions, which is where ours take over.
      const body = [
        (await exchange.request.encode()).buffer.subarray(0, -4),
        int32(batches.length),
      ];
      const room = batches.reduce((sum, { records }) => sum + batchRoom(records), 0);
      if (this.memory.length < room) this.memory = Buffer.allocUnsafeSlow(room);
      let free = this.memory;
      for (const batch of batches) {
        const bytes = await encodeBatch(batch, compression, Date.now(), free);
        body.push(int32(batch.partition), int32(bytes.length), bytes);
        free = free.subarray(batchRoom(batch.records));
      }
      const { topics } = await this.send<{ topics: [{ partitions: RecordBatch[] }] }>(
        exchange,
        body,
      );
      const outcomes = topics[0].partitions.map((answer) =>
        exchange.response.parse({ topics: [{ partitions: [answer] }] }).then(
          () => answer,
          (error: Error) => ({ ...answer, error }),
        ),
      );
      return Promise.all(outcomes);
    });
  }

  end(reason = new Error('the connection was closed')): void {
    this.failure ??= reason;
    this.socket?.destroy();
    for (const request of this.waiting.splice(0)) request.reject(this.failure);
  }

  /** Any failure but an error code from the broker ends the connection. */
  private async whenConnected<T>(work: () => Promise<T>): Promise<T> {
    try {
      await (this.connecting ??= this.connect());
      return await work();
    } catch (error) {
      if (isBrokerAnswer(error)) throw error;
      this.end();
      throw explainConnection(error, this.address, this.connection);
    }
  }

  private async connect(): Promise<void> {
    const { sasl, tls: security } = this.connection;
    const colon = this.address.lastIndexOf(':');
    const host = this.address.slice(0, colon).replace(/^\[|\]$/g, '');
    const port = Number(this.address.slice(colon + 1));
    const servername = net.isIP(host) ? undefined : host;
    this.socket = security
      ? tls.connect({ ...security, host, port, servername })
      : net.connect({ host, port });
    this.socket.setNoDelay().setKeepAlive(true, MINUTE);
    this.readAnswers(this.socket).then(
      () => this.end(),
      (error: Error) => this.end(error),
    );

    type Offer = { apiVersions: { apiKey: number; maxVersion: number }[] };
    const { apiVersions } = await this.ask<Offer>(this.exchangeFor('ApiVersions', {}));
    this.versions = Object.fromEntries(apiVersions.map((api) => [api.apiKey, api]));
    if (!sasl) return;
    const send = (exchange: Exchange): Promise<object> => this.ask(exchange);
    const login = new Authenticator(
      { host, port, sasl: { ...sasl }, send },
      silent,
      this.versions,
      true,
    );
    await login.authenticate();
    // Where a login runs out, a new connection takes this one's place in good time.
    this.loginEndsAt = performance.now() + (Number(login.sessionLifetime) / 2 || Infinity);
  }

  /** In the newest version that both kafkajs and the broker know. */
  private exchangeFor(api: Api, fields: object): Exchange {
    return protocol.lookup(this.versions)(API_KEYS[api], protocol.requests[api])(fields);
  }

  private async ask<Answer>(exchange: Exchange, tolerate?: string): Promise<Answer> {
    const answer = await this.send<object>(exchange, [(await exchange.request.encode()).buffer]);
    await exchange.response.parse(answer).catch((error: { type?: string }) => {
      if (!tolerate || error.type !== tolerate) throw error as Error;
    });
    return answer as Answer;
  }

  private async send<Answer>({ request, response }: Exchange, body: Buffer[]): Promise<Answer> {
    if (this.failure) throw this.failure;
    const header = Buffer.alloc(14 + CLIENT_ID.length);
    header.writeInt32BE(body.reduce((size, piece) => size + piece.length, header.length - 4));
    header.writeInt16BE(request.apiKey, 4);
    header.writeInt16BE(request.apiVersion, 6);
    const id = (this.correlationId = (this.correlationId + 1) % 2 ** 31);
    header.writeInt32BE(id, 8);
    header.writeInt16BE(header.write(CLIENT_ID, 14), 12);
    this.socket?.cork();
    for (const piece of [header, ...body]) this.socket?.write(piece);
    this.socket?.uncork();

    const arrival = new Promise<Buffer>((resolve, reject) =>
      this.waiting.push({ id, resolve, reject }),
    );
    const limitMs =
      this.connection.timeoutMs + Math.max(0, this.throttledUntil - performance.now());
    this.connection.onRequest?.(limitMs);
    const answer = await response.decode(await withDeadline(arrival, limitMs, 'the answer'));
    const { clientSideThrottleTime = 0 } = answer as { clientSideThrottleTime?: number };
    this.throttledUntil = performance.now() + clientSideThrottleTime;
    return answer as Answer;
  }

  /** An answer is its length, the correlation id and its contents. */
  private async readAnswers(socket: AsyncIterable<Buffer>): Promise<void> {
    let bytes: Buffer = Buffer.alloc(0);
    for await (const chunk of socket) {
      bytes = Buffer.concat([bytes, chunk]);
      while (bytes.length >= 8) {
        const end = 4 + bytes.readInt32BE();
        const isKafka = end >= 8 && bytes.readInt32BE(4) === this.waiting[0]?.id;
        if (!isKafka) throw new Error('the answer is not in the Kafka protocol');
        if (bytes.length < end) break;
        this.waiting.shift()?.resolve(bytes.subarray(8, end));
        bytes = bytes.subarray(end);
      }
    }
  }
}

function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value);
  return bytes;
}

const CASTAGNOLI = 0x82f63b78;
const HEADER_BYTES = 61;
const CHECKSUM_AT = 17;
const CHECKED_FROM = 21;
/** Four varints of at most 5 bytes, and three single bytes. */
const MAX_RECORD_OVERHEAD = 23;

let crc32c: Promise<IHasher> | undefined;

/** No less than the records take as a batch. */
export function batchRoom(records: readonly OutputRecord[]): number {
  return records.reduce(
    (sum, { key, value }) => sum + roomFor(key) + roomFor(value) + MAX_RECORD_OVERHEAD,
    HEADER_BYTES,
  );
}

/** Kafka's record batch, format 2, written into `memory`. */
export async function encodeBatch(
  { records, producerId, producerEpoch, sequence }: RecordBatch,
  compression: KafkaSettings['compression'],
  createdAt: number,
  memory: Buffer,
): Promise<Buffer> {
  let batch = memory.subarray(0, writeRecords(records, memory, HEADER_BYTES));
  if (compression === 'gzip') {
    const packed = await promisify(gzip)(batch.subarray(HEADER_BYTES));
    batch = Buffer.concat([batch.subarray(0, HEADER_BYTES), packed]);
  }
  let at = batch.writeBigInt64BE(0n); // base offset, which the broker sets
  at = batch.writeInt32BE(batch.length - 12, at); // bytes after this field
  at = batch.writeInt32BE(-1, at); // leader epoch, which the broker sets
  batch.writeInt8(2, at); // format
  at = batch.writeInt16BE(compression === 'gzip' ? 1 : 0, CHECKED_FROM);
  at = batch.writeInt32BE(records.length - 1, at); // last offset delta
  at = batch.writeBigInt64BE(BigInt(createdAt), at); // first timestamp
  at = batch.writeBigInt64BE(BigInt(createdAt), at); // greatest timestamp
  at = batch.writeBigInt64BE(BigInt(producerId), at);
  at = batch.writeInt16BE(producerEpoch, at);
  at = batch.writeInt32BE(sequence, at);
  batch.writeInt32BE(records.length, at);

  const hasher = await (crc32c ??= createCRC32(CASTAGNOLI));
  batch.set(hasher.init().update(batch.subarray(CHECKED_FROM)).digest('binary'), CHECKSUM_AT);
  return batch;
}

/** Returns the offset after the last record. */
function writeRecords(records: readonly OutputRecord[], memory: Buffer, at: number): number {
  const writeVarint = (count: number): void => {
    let rest = count * 2;
    for (; rest > 0x7f; rest >>>= 7) memory[at++] = (rest & 0x7f) | 0x80;
    memory[at++] = rest;
  };
  records.forEach(({ key, value }, offsetDelta) => {
    // The value's length comes before it, and is known only once it is written. So it is moved.
    const keyBytes = Buffer.byteLength(key);
    const draftAt = at + keyBytes + MAX_RECORD_OVERHEAD;
    const valueBytes = writePieces(value, memory, draftAt) - draftAt;
    const varints = varintBytes(offsetDelta) + varintBytes(keyBytes) + varintBytes(valueBytes);
    writeVarint(3 + varints + keyBytes + valueBytes);
    memory[at++] = 0; // attributes
    memory[at++] = 0; // timestamp delta
    writeVarint(offsetDelta);
    writeVarint(keyBytes);
    at += memory.write(key, at);
    writeVarint(valueBytes);
    memory.copyWithin(at, draftAt, draftAt + valueBytes);
    at += valueBytes;
    memory[at++] = 0; // number of headers
  });
  return at;
}

/** A varint holds 7 bits a byte, and one bit goes to the sign. */
function varintBytes(count: number): number {
  return Math.ceil((33 - Math.clz32(count)) / 7);
}

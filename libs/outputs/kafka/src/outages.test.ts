import { randomUUID } from 'node:crypto';
import { createServer, connect } from 'node:net';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { freePort, listenOnLoopback } from '@amba/servers';
import {
  advertising,
  readTopic,
  startProxy,
  testKafka,
  until,
  intend,
  writeAll,
} from '@amba/testing';
import { checkTopic } from './cluster.ts';
import { Producer } from './producer.ts';
import { followTopic } from './reader.ts';
import { Broker } from './broker.ts';

const { send } = Broker.prototype;
const produced = vi.spyOn(Broker.prototype, 'produce');

let kafka, proxy, brokers;

beforeAll(async () => {
  proxy = await startProxy(() => kafka.port);
  kafka = await testKafka({ ...advertising(proxy.port), 'connections.max.idle.ms': 2000 });
  brokers = `127.0.0.1:${proxy.port}`;
});
afterEach(() => proxy.heal());
afterAll(() => Promise.all([kafka.kill(), proxy.stop()]));

/** A connected producer. Setting up may be slow, so the short time limit starts afterwards. */
async function open(timeoutMs = 15_000, partitions = 3) {
  const topic = randomUUID();
  const connection = { brokers: [brokers], timeoutMs: 15_000 };
  const producer = new Producer(connection, { topic, partitions, compression: 'none' });
  onTestFinished(() => producer.close());
  await writeAll(producer, batch('warm', 12));
  connection.timeoutMs = timeoutMs;
  const heal = () => (proxy.heal(), (connection.timeoutMs = 15_000));
  const values = async () =>
    (await readTopic(brokers, topic)).map((m) => m.value.trim()).filter((v) => !/^warm/.test(v));
  return { topic, producer, heal, values };
}

function batch(name, count, bytes = 0) {
  return Array.from({ length: count }, (_, n) => ({
    key: `${n}`,
    value: `${name}${n}`.padEnd(bytes),
  }));
}

const valuesOf = (records) => records.map(({ value }) => value.trim()).sort();

test.each(['blackHole', 'cut', 'dropReplies'])(
  '%s: a write fails, and arrives once when repeated',
  async (fault) => {
    const { producer, heal, values } = await open(300);
    const records = batch('a', 20);
    const intent = await intend(producer, records);
    proxy[fault]();
    await expect(producer.write(intent, records)).rejects.toThrow(
      `Kafka at ${brokers} did not answer`,
    );
    await expect(producer.write(intent, records)).rejects.toThrow(brokers);
    heal();
    expect((await producer.write(intent, records)).stored).toHaveLength(20);
    expect((await values()).sort()).toEqual(valuesOf(records));
  },
);

test('after a lost reply, another batch of the same size is stored too', async () => {
  const { producer, heal, values } = await open(500, 1);
  proxy.dropReplies();
  await expect(writeAll(producer, batch('a', 3))).rejects.toThrow('took over');
  heal();
  await until(async () => (await values()).length === 3);
  await writeAll(producer, batch('b', 3));
  expect(await values()).toEqual(['a0', 'a1', 'a2', 'b0', 'b1', 'b2']);
});

test('a repeated write skips the partitions that stored their part of a failed request', async () => {
  const { topic, producer, values } = await open();
  vi.spyOn(Broker.prototype, 'send').mockImplementationOnce(function (exchange, body) {
    body.at(-1)[17] ^= 1; // a wrong checksum, for one partition only
    return send.call(this, exchange, body);
  });
  const records = batch('a', 30);
  const intent = await intend(producer, records);
  await expect(producer.write(intent, records)).rejects.toThrow(`"${topic}" (CORRUPT_MESSAGE)`);
  expect((await values()).length).toBeGreaterThan(0);
  await producer.write(intent, records);
  expect(produced.mock.lastCall[1]).toHaveLength(1);
  expect((await values()).sort()).toEqual(valuesOf(records));
});

test('a connection that the broker closed while idle is no outage', async () => {
  const { producer, values } = await open();
  // The broker closes the longest idle first, so ours has gone when this younger one does.
  const younger = connect(proxy.port, '127.0.0.1').resume();
  await until(() => younger.closed);
  await writeAll(producer, batch('a', 1));
  expect(await values()).toEqual(['a0']);
});

test('closing and aborting end what waits on a silent broker', async () => {
  const { topic, producer } = await open(3_600_000);
  const stop = new AbortController();
  const onReady = vi.fn();
  const connection = { brokers: [brokers], timeoutMs: 3_600_000 };
  const options = { fromBeginning: false, signal: stop.signal, onReady };
  const following = followTopic(connection, topic, options);
  await until(() => onReady.mock.calls.length);
  proxy.blackHole();
  const sends = produced.mock.calls.length;
  const writing = writeAll(producer, batch('a', 1)).catch((error) => error);
  await until(() => produced.mock.calls.length > sends);
  await producer.close();
  stop.abort();
  expect(await writing).toBeInstanceOf(Error);
  await following;
});

test('dead and silent brokers in the list are passed over', async () => {
  const silent = await startProxy(kafka.port);
  onTestFinished(silent.stop);
  silent.blackHole();
  const list = [`127.0.0.1:${silent.port}`, `127.0.0.1:${await freePort()}`, brokers];
  expect(await checkTopic({ brokers: list, timeoutMs: 3_600_000 }, 'any')).toHaveProperty('note');
});

test('the check notices an advertised address that does not work', async () => {
  proxy.cut();
  const direct = { brokers: [kafka.brokers], timeoutMs: 15_000 };
  await expect(checkTopic(direct, 'any')).rejects.toThrow(
    new RegExp(`${brokers}.*advertised.listeners`),
  );
});

test.each([
  ['a web server', 'HTTP/1.1 400 Bad Request\r\n\r\n'],
  ['a negative length', '\xff\xfd\x18\xff\xfd\x20'],
  ['an empty frame', '\0\0\0\0'],
])('a port that answers with %s is named', async (_, answer) => {
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .end(answer, 'latin1'),
  );
  const address = `127.0.0.1:${await listenOnLoopback(server)}`;
  onTestFinished(() => void server.close());
  await expect(checkTopic({ brokers: [address], timeoutMs: 15_000 }, 'any')).rejects.toThrow(
    new RegExp(`${address}.*a broker is running on this port`),
  );
});

test('producer and follower carry on after the broker is killed and restarted', async () => {
  const { topic, producer, values } = await open();
  const stop = new AbortController();
  const seen = [];
  const options = { fromBeginning: true, signal: stop.signal };
  const connection = { brokers: [brokers], timeoutMs: 15_000 };
  const following = followTopic(connection, topic, {
    ...options,
    onRecord: (value) => void seen.push(String(value)),
  });
  await until(() => seen.length === 12);

  // The broker stores the batch, and dies before its answer arrives.
  const records = batch('a', 20);
  const intent = await intend(producer, records);
  await producer.write(structuredClone(intent), records);
  await kafka.kill();
  await expect(producer.write(intent, records)).rejects.toThrow(brokers);
  await expect(checkTopic({ ...connection, brokers: [kafka.brokers] }, 'any')).rejects.toThrow(
    /ECONNREFUSED.*Start Kafka/,
  );
  await kafka.restart();
  await until(() => producer.write(intent, records));
  records.push(...batch('b', 20));
  await writeAll(producer, records.slice(20));
  await until(() => seen.length >= 52);
  stop.abort();
  await following;
  expect((await values()).sort()).toEqual(valuesOf(records));
  expect(seen.slice(12).sort()).toEqual(valuesOf(records));
});

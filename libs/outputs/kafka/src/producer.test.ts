import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { readTopic, sharedKafka, until, intend, writeAll } from '@amba/testing';
import { Broker } from './broker.ts';
import { checkTopic } from './cluster.ts';
import { Producer } from './producer.ts';
import { followTopic } from './reader.ts';

let brokers, connection, admin;

beforeAll(async () => {
  ({ brokers } = await sharedKafka());
  connection = { brokers: [brokers], timeoutMs: 15_000 };
  admin = new kafkajs.Kafka({ brokers: [brokers], logLevel: 0, connectionTimeout: 15_000 }).admin();
});
afterAll(() => admin.disconnect());

function open(config = {}, to = connection) {
  const topic = config.topic ?? randomUUID();
  const producer = new Producer(to, { topic, partitions: 3, compression: 'none', ...config });
  onTestFinished(() => producer.close());
  return { topic, producer };
}

async function topicWith(name, value) {
  const topic = randomUUID();
  const topics = [{ topic, numPartitions: 3, configEntries: [{ name, value }] }];
  await admin.createTopics({ topics, waitForLeaders: false });
  return topic;
}

function records(count, valueOf = (n) => `tweet ${n} é 😀`) {
  return Array.from({ length: count }, (_, n) => ({
    key: String(1800000000000000000n + BigInt(n)),
    value: valueOf(n),
  }));
}

async function stored(topic) {
  return (await readTopic(brokers, topic)).sort((a, b) => a.key.localeCompare(b.key));
}

function follow(topic, fromBeginning) {
  const stop = new AbortController();
  const seen = { ready: false, values: [] };
  const options = { fromBeginning, signal: stop.signal, onReady: () => (seen.ready = true) };
  const ended = followTopic(connection, topic, {
    ...options,
    onRecord: (value) => void seen.values.push(String(value)),
  });
  onTestFinished(() => (stop.abort(), ended));
  return seen;
}

test.each(['none', 'gzip'])(
  'the first write creates the topic, and kcat reads it (%s)',
  async (compression) => {
    const { topic, producer } = open({ compression, partitions: 4 });
    const all = records(1200, (n) => `${n} é😀 `.padEnd(n === 7 ? 0 : 3000, 'x'));
    for (const part of [all.slice(0, 1000), [], all.slice(1000)]) {
      expect(await writeAll(producer, part)).toEqual([]);
    }
    const found = await stored(topic);
    expect(found.map(({ key, value }) => ({ key, value }))).toEqual(all);
    expect(new Set(found.map(({ partition }) => partition)).size).toBe(4);
    expect(Math.abs(found[0].at - Date.now())).toBeLessThan(120_000);
  },
);

test("a key goes where librdkafka's Java-compatible partitioner sends it", async () => {
  const { topic, producer } = open({ partitions: 5 });
  const ours = records(40).map(({ key }, n) => ({ key: key.slice(n % 4), value: 'ours' }));
  await writeAll(producer, ours);
  const args = ['-P', '-b', brokers, '-t', topic, '-K:', '-X', 'partitioner=murmur2_random'];
  execFileSync('kcat', args, { input: ours.map(({ key }) => `${key}:theirs\n`).join('') });
  const found = await stored(topic);
  const places = (value) => found.filter((m) => m.value === value).map((m) => m.partition);
  expect(places('ours')).toHaveLength(40);
  expect(places('ours')).toEqual(places('theirs'));
});

test('of 500 records of 8 KB and one of 2 MB, only the large one is refused', async () => {
  const { topic, producer } = open();
  const all = records(501, (n) => 'x'.repeat(n === 250 ? 2_000_000 : 8000));
  expect(await writeAll(producer, all)).toEqual([
    {
      key: all[250].key,
      reason: expect.stringMatching(`2000000 bytes.*${topic}.*max.message.bytes`),
    },
  ]);
  expect((await stored(topic)).map(({ key }) => key)).toEqual(
    all.toSpliced(250, 1).map(({ key }) => key),
  );
});

test.each(['none', 'gzip'])(
  'a small limit on the topic repeats and reorders nothing (%s)',
  async (compression) => {
    const { topic, producer } = open({
      compression,
      topic: await topicWith('max.message.bytes', '20000'),
    });
    const all = records(300, (n) => randomBytes(n % 100 === 50 ? 30_000 : 500).toString('hex'));
    expect((await writeAll(producer, all)).map(({ key }) => key)).toEqual(
      [50, 150, 250].map((n) => all[n].key),
    );
    const found = await stored(topic);
    expect(found.map(({ key }) => key)).toEqual(
      all.filter((_, n) => n % 100 !== 50).map((r) => r.key),
    );
    const offsets = found.filter(({ partition }) => partition === 0).map(({ offset }) => offset);
    expect(offsets).toEqual(offsets.map((_, at) => at));
  },
);

test('a record that would make the broker hang up is refused unsent', async () => {
  const { topic, producer } = open();
  const all = records(2, (n) => (n === 0 ? Buffer.alloc(110_000_000) : 'small'));
  expect(await writeAll(producer, all)).toMatchObject([{ key: all[0].key }]);
  expect(await stored(topic)).toMatchObject([{ value: 'small' }]);
});

test('replicas that create the topic together all write to it', async () => {
  const topic = randomUUID();
  await Promise.all(records(3).map((record) => writeAll(open({ topic }).producer, [record])));
  expect(await stored(topic)).toHaveLength(3);
});

test('a deleted topic is created again', async () => {
  const { topic, producer } = open();
  await writeAll(producer, records(5));
  await admin.deleteTopics({ topics: [topic] });
  await until(async () => (await checkTopic(connection, topic)).note);
  await writeAll(producer, records(2));
  expect(await stored(topic)).toHaveLength(2);
});

test('an intent keeps its partitions when the topic gets more', async () => {
  const { topic, producer } = open();
  const batch = records(30);
  const intent = await intend(producer, batch);
  await producer.write(intent, batch);
  await admin.createPartitions({ topicPartitions: [{ topic, count: 7 }] });
  const next = open({ topic }).producer;
  await until(async () => (await next.maintain(), (await next.plan()).place.offsets.length === 7));
  expect((await next.write(structuredClone(intent), batch)).stored).toHaveLength(30);
  expect(await stored(topic)).toHaveLength(30);
});

test('records that have grown too large since they were stored are found, not refused', async () => {
  const { topic, producer } = open({ topic: await topicWith('max.message.bytes', '20000') });
  const intent = await intend(producer, records(9));
  await producer.write(intent, records(9));
  const grown = records(9, () => 'x'.repeat(30_000));
  const written = await open({ topic }).producer.write(structuredClone(intent), grown);
  expect([written.stored.length, written.refused]).toEqual([9, []]);
});

test('a late writer stores nothing once a part of its batch has taken its sequence', async () => {
  const { topic, producer } = open({ partitions: 1 });
  const intent = await intend(producer, records(3));
  await open({ topic }).producer.write(structuredClone(intent), records(2));
  expect((await producer.write(intent, records(3))).stored).toHaveLength(2);
  await writeAll(producer, records(3).slice(2));
  expect(await stored(topic)).toMatchObject(records(3));
});

test('metadata is asked for our topic only', async () => {
  await open().producer.maintain();
  const asked = vi.spyOn(Broker.prototype, 'request');
  onTestFinished(() => asked.mockRestore());
  const { topic, producer } = open();
  await producer.maintain();
  await checkTopic(connection, topic);
  const answers = await Promise.all(asked.mock.results.map(({ value }) => value.catch(() => ({}))));
  const named = answers.flatMap(({ topicMetadata = [] }) => topicMetadata.map((one) => one.topic));
  expect(new Set(named)).toEqual(new Set([topic]));
});

test('the check names missing topics and creates none', async () => {
  const { topic, producer } = open();
  await producer.maintain();
  const absent = randomUUID();
  expect(await checkTopic(connection, topic)).toHaveProperty('ok');
  expect((await checkTopic(connection, absent)).note).toContain(`no topic ${absent}`);
  expect(await admin.listTopics()).not.toContain(absent);
});

test('following starts at the end or the beginning', async () => {
  const { topic, producer } = open({ compression: 'gzip' });
  await writeAll(
    producer,
    records(10, () => 'old'),
  );
  const [live, all] = [follow(topic, false), follow(topic, true)];
  await until(() => live.ready);
  await writeAll(
    producer,
    records(10, () => 'new'),
  );
  await until(() => live.values.length >= 10 && all.values.length >= 20);
  expect(live.values).toEqual(Array(10).fill('new'));
  expect(all.values.sort()).toEqual([...Array(10).fill('new'), ...Array(10).fill('old')]);
});

test('following waits for a missing topic and sees its first record', async () => {
  const { topic, producer } = open();
  const live = follow(topic, false);
  await until(() => live.ready);
  await writeAll(
    producer,
    records(1, () => 'first'),
  );
  await until(() => live.values.length);
  expect(live.values).toEqual(['first']);
});

test("an error in the follower's callback ends it", async () => {
  const { topic, producer } = open();
  await writeAll(producer, records(1));
  const options = { fromBeginning: true, signal: new AbortController().signal };
  const failing = () => Promise.reject(new Error('EPIPE'));
  await expect(followTopic(connection, topic, { ...options, onRecord: failing })).rejects.toThrow(
    'EPIPE',
  );
});

test('an idle producer has no timer running', async () => {
  await admin.disconnect();
  const { producer } = open();
  await writeAll(producer, records(1));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  await producer.maintain();
  await checkTopic(connection, 'any');
  await writeAll(producer, records(1));
  expect(vi.getTimerCount()).toBe(0);
});

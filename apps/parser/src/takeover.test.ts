// Two relays on a real Redis and real destinations. One stands still at a chosen call.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { sleep } from '@amba/common';
import { formatOf } from '@amba/formats';
import { kindOf, OUTPUT_KINDS, outputContext } from '@amba/outputs';
import * as store from '@amba/redis';
import { readTopic, sharedKafka, tempDir, testRedis, until } from '@amba/testing';
import { Relay } from './relay.ts';

let server, redis, brokers;
const connect = () => new store.Connection({ redis: { url: server.url, timeout: 15_000 } });

beforeAll(async () => {
  [server, { brokers }] = await Promise.all([testRedis(), sharedKafka()]);
  redis = connect();
});
afterAll(() => (redis.close(), server.kill()));

const range = (from, to) => Array.from({ length: to - from }, (_, n) => String(from + n));
const line = (id) => Buffer.from(JSON.stringify({ data: { id, text: '' } }));
const add = (ids) =>
  store.append(redis, { arrivals: [{ lines: ids.map(line), origin: 'import', receivedAt: 1 }] });
const snapshot = () => store.readSnapshot(redis);
const drained = () => until(async () => (await snapshot()).backlog === 0);

const DESTINATIONS = {
  kafka() {
    const topic = randomUUID();
    const read = async () => (await readTopic(brokers, topic)).map(({ value }) => value);
    return { settings: { topic }, read };
  },
  // So small that a batch takes several writes, with a rotation between them.
  file() {
    const folder = tempDir();
    const read = async () =>
      readdirSync(folder)
        .filter((name) => !name.startsWith('.'))
        .flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1));
    return { settings: { path: join(folder, 'a.txt'), rotateSize: '45B' }, read };
  },
};

describe.each(Object.keys(DESTINATIONS))('%s', (kind) => {
  async function rig() {
    await redis.run((client) => client.flushall());
    await store.declareOutputs(redis, ['out']);
    const { settings, read } = DESTINATIONS[kind]();
    const start = (id, options) => startRelay(id, { kind, settings, ...options });
    return { start, read: async () => (await read()).sort() };
  }

  const moments = ['claim', 'write', 'settle'].flatMap((call) => [
    `before ${call}`,
    `after ${call}`,
  ]);

  test.each(moments)('a parser that freezes %s and wakes late repeats nothing', async (stopAt) => {
    const { start, read } = await rig();
    await add(range(100, 112));
    const frozen = start('frozen', { stopAt });
    await frozen.stopped;
    const other = start('other', { takesOver: true });
    // The other parser goes on, even where the frozen one holds the file of its batch.
    await add(range(112, 120));
    await until(async () => (await read()).includes('119'));
    frozen.wake();
    await drained();
    await other.stop();
    await add(range(120, 132));
    await drained();
    expect(await read()).toEqual(range(100, 132));
    expect((await snapshot()).outputs[0].counts).toMatchObject({ delivered: 32 });
  });

  test.each(moments)('a parser that dies %s is succeeded without a repeat', async (stopAt) => {
    const { start, read } = await rig();
    await add(range(100, 112));
    await start('parser', { stopAt }).die();
    await add(range(106, 120));
    start('parser');
    await drained();
    expect(await read()).toEqual(range(100, 120));
    expect((await snapshot()).outputs[0].counts).toMatchObject({ delivered: 20, repeats: 6 });
    expect(await redis.run((client) => client.keys('*intents*'))).toEqual([]);
  });

  test.each(['claim', 'write', 'settle'])('a lost answer to %s repeats nothing', async (loses) => {
    const { start, read } = await rig();
    await add(range(100, 112));
    start('parser', { loses });
    await drained();
    expect(await read()).toEqual(range(100, 112));
  });

  test.each(['before write', 'after write'])(
    'after a death %s, a module that now fails for some tweets loses and repeats none',
    async (stopAt) => {
      const { start, read } = await rig();
      await add(range(100, 112));
      await start('parser', { stopAt }).die();
      const picky = start('parser', { failsFor: ['101', '102'] });
      await drained();
      await picky.stop();
      const ids = await store.listDeadLetters(redis);
      const { value: letters } = await store.readDeadLetters(redis, ids).next();
      expect(letters).toHaveLength(2);
      await store.replayDeadLetters(redis, letters);
      start('parser');
      await drained();
      expect(await read()).toEqual(range(100, 112));
    },
  );

  test('a new destination gets the unfinished batch, and tweets that the old one had', async () => {
    const { start } = await rig();
    await add(range(100, 104));
    const first = start('parser');
    await drained();
    await first.stop();
    await add(range(104, 108));
    await start('parser', { stopAt: 'after write' }).die();
    const { settings, read } = DESTINATIONS[kind]();
    start('parser', { settings });
    await add(range(100, 108));
    await drained();
    expect((await read()).sort()).toEqual(range(100, 108));
  });
});

function startRelay(id, { kind, settings, stopAt, loses, takesOver, failsFor = [] }) {
  const [stop, connection] = [new AbortController(), connect()];
  let wake, hasStopped, output;
  const woken = new Promise((resolve) => (wake = resolve));
  const stopped = new Promise((resolve) => (hasStopped = resolve));
  const pass = async (moment) => moment === stopAt && (hasStopped(), await woken);
  function intercept(port, name) {
    const call = port[name].bind(port);
    port[name] = async (...args) => {
      await pass(`before ${name}`);
      const result = await call(...args);
      await pass(`after ${name}`);
      if (name !== loses) return result;
      loses = undefined;
      throw new store.RedisError('the answer was lost', 'unreachable');
    };
  }

  const queue = new store.OutputQueue(connection, 'out', id);
  const take = queue.take.bind(queue);
  queue.take = () => take(10);
  if (!takesOver) queue.rescue = async () => 0;
  for (const name of ['claim', 'settle']) intercept(queue, name);
  const destination = { kind, ...OUTPUT_KINDS[kind].settings.parse(settings) };
  const context = outputContext({ kafka: { brokers: [brokers], timeoutMs: 15_000 } });
  const toRecord = ({ tweet }) => {
    if (failsFor.includes(tweet.id)) throw new Error('not this one');
    return tweet.id;
  };
  const running = new Relay(
    'out',
    { upkeepEveryMs: 50, goneAfterMs: 0, longestStepMs: 0 },
    {
      queue,
      letters: { makeRoom: async () => {} },
      loadFormat: async () => formatOf(toRecord),
      async openOutput() {
        output = await kindOf(destination).open(destination, context);
        intercept(output, 'write');
        return output;
      },
      tags: { accepts: () => true, refresh: async () => {} },
      keeper: { declare: async () => {}, repeatWindow: 1000 },
      loop: { expect() {}, sleep },
      log: pino({ enabled: false }),
      now: Date.now,
      explain: String,
      signal: stop.signal,
    },
  ).run();
  const end = async () => (stop.abort(), wake(), await running, connection.close());
  onTestFinished(end);
  async function die() {
    await stopped;
    stop.abort();
    connection.close();
    await output.close();
  }
  return { stopped, wake, stop: end, die };
}

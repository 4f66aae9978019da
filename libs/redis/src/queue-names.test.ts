import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { testRedis, until } from '@amba/testing';
import * as store from './index.ts';

let server, redis;
beforeAll(async () => {
  server = await testRedis();
  redis = new store.Connection({ redis: { url: server.url, timeout: 15_000 } });
});
beforeEach(() => redis.run((client) => client.flushall()));
afterAll(() => (redis.close(), server.kill()));

/** Each output is "name:fingerprint", and for a parser that already runs "name:fingerprint:queue". */
async function declare(text, retireAfterMs?) {
  const outputs = text.split(' ').map((output) => {
    const [name, fingerprint, queue] = output.split(':');
    return { name, fingerprint, queue };
  });
  const queues = await store.findQueues(redis, outputs);
  await store.declareOutputs(redis, queues, retireAfterMs);
  return queues.join(' ');
}
const shown = async () => (await store.readSnapshot(redis)).outputs.map(({ name }) => name).join();

test.each([
  ['a rename', ['a:x', 'b:x'], 'a', 'b'],
  ['two renames', ['a:x', 'b:x', 'c:x'], 'a', 'c'],
  ['a change', ['a:x', 'a:y'], 'a', 'a'],
  ['a rename, then a change', ['a:x', 'b:x', 'b:y'], 'a', 'b'],
  ['a change, then a rename', ['a:x', 'a:y', 'b:y'], 'a', 'b'],
  ['a rename with a change', ['a:x', 'b:y'], 'b', 'a,b'],
  ['swapped names', ['a:x b:y', 'a:y b:x'], 'b a', 'a,b'],
  ['an old name for a new output', ['a:x', 'a:y b:x'], 'a~2 a', 'a,b'],
  ["a removed output's name", ['a:x b:y', 'a:y'], 'b', 'a,a (earlier)'],
  ['a second output that is alike', ['b:x', 'a:x b:x'], 'a b', 'a,b'],
  ['a rename of one of two alike', ['a:x b:x', 'c:x a:x'], 'b a', 'a,c'],
  ['a parser still on the old name', ['a:x', 'b:x', 'a:x:a'], 'a', 'b'],
  ['a parser two changes behind', ['a:x', 'b:x', 'b:y', 'a:x:a'], 'a', 'b'],
  ['an emptied Redis', ['b:x:a', 'b:x'], 'a', 'b'],
  ['an emptied Redis that a new parser finds first', ['b:x', 'b:x:a'], 'b', 'b'],
])('finds the queues after %s', async (_, steps, queues, names) => {
  let found;
  for (const step of steps) found = await declare(step);
  expect([found, await shown()]).toEqual([queues, names]);
});

test('a queue of release 1.0.0 is found by its name, and can then be renamed', async () => {
  await store.declareOutputs(redis, ['a']);
  expect([await declare('a:x'), await declare('b:x')]).toEqual(['a', 'a']);
});

test('a renamed output has the unfinished batch, and is retired only once it is removed', async () => {
  const old = new store.OutputQueue(redis, await declare('a:x'), 'old');
  const arrival = { lines: [Buffer.from('{}')], origin: 'import', receivedAt: 1 };
  await store.append(redis, { arrivals: [arrival] });
  const entries = await old.take(10);
  const tweets = [{ key: '1', entryId: entries[0].id }];
  await old.claim({ id: 'claim', entries, tweets, place: 7, stored: [] }, 10);

  const renamed = new store.OutputQueue(redis, await declare('b:x', 1), 'new');
  await renamed.rescue(0);
  expect(renamed.takeIntent(await renamed.take(10))).toMatchObject({ place: 7, keys: ['1'] });
  expect((await store.readSnapshot(redis)).retired).toBeUndefined();

  await until(async () => (await declare('c:y', 1), (await shown()) === 'c'));
  expect((await store.readSnapshot(redis)).retired).toMatchObject({ name: 'b', undelivered: 1 });
  expect(await declare('d:x')).toBe('d');
});

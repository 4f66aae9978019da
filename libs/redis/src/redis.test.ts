import { testRedis, until } from '@amba/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { KEYS } from './keys.ts';
import * as store from './index.ts';

let server, redis;
const call = (...command) => redis.run((client) => client.call(...command));

beforeAll(async () => {
  server = await testRedis();
  redis = new store.Connection({ redis: { url: server.url, timeout: 5000 } });
});
beforeEach(async () => {
  await call('CONFIG', 'SET', 'maxmemory', 0);
  await call('FLUSHALL');
});
afterAll(async () => {
  redis.close();
  await server.kill();
});

const add = (...lines) =>
  store.append(redis, {
    arrivals: [{ lines: lines.map((line) => Buffer.from(line)), origin: 'live', receivedAt: 5 }],
  });
const queue = (output = 'a', consumer = 'me') => new store.OutputQueue(redis, output, consumer);
const texts = (entries) => entries.flatMap(({ lines }) => lines.map(String));
const settle = (from, entries, more) =>
  from.settle({ entries, deadLetters: [], released: [], counts: {}, ...more });
const drain = async (from) => settle(from, await from.take(1));
const output = async (name = 'a') =>
  (await store.readSnapshot(redis)).outputs.find((state) => state.name === name);

describe('the stream', () => {
  it('gives back every byte of every line, in order', async () => {
    const lines = Array.from({ length: 700 }, (_, n) =>
      Buffer.alloc(1 + ((n * 37) % 900), 11 + (n % 245)),
    );
    await add(...lines);
    await store.declareOutputs(redis, ['a']);
    const entries = await queue().take(1);
    expect(entries.length).toBeGreaterThan(1);
    expect(entries.flatMap((entry) => entry.lines.map((line) => line.toString('hex')))).toEqual(
      lines.map((line) => line.toString('hex')),
    );
  });

  it('frees an entry only when every output has settled it', async () => {
    await store.declareOutputs(redis, ['a', 'b']);
    await add('1', '2');
    await drain(queue('a'));
    const slow = queue('b');
    const taken = await slow.take(1);
    await add('3');
    await drain(queue('a'));
    await drain(queue('b', 'other'));
    expect([await call('XLEN', KEYS.lines), (await output('b')).backlog]).toEqual([2, 2]);
    await settle(slow, taken);
    expect([await call('XLEN', KEYS.lines), (await output('b')).backlog]).toEqual([0, 0]);
  });

  it('takes ahead only new entries, and none while its own are still to be read again', async () => {
    await store.declareOutputs(redis, ['a']);
    for (let n = 0; n < 20; n++) await add(String(n));
    const parser = queue();
    const inHand = await parser.take(1);
    expect(texts(await parser.takeAhead())).toEqual(['16', '17', '18', '19']);

    await add('20');
    const restarted = queue();
    expect(await restarted.take(1)).toEqual(inHand);
    expect(await restarted.takeAhead()).toEqual([]);
  });

  it('counts a batch once when its settlement is repeated', async () => {
    await store.declareOutputs(redis, ['a']);
    await add('1');
    const entries = await queue().take(1);
    await settle(queue(), entries, { counts: { delivered: 1 } });
    await settle(queue(), entries, { counts: { delivered: 1 } });
    expect((await output()).counts.delivered).toBe(1);
  });

  it('counts what someone else deleted, taken or not', async () => {
    await store.declareOutputs(redis, ['a']);
    await add('1', '2');
    await queue().take(1);
    await add('3');
    await call('XTRIM', KEYS.lines, 'MAXLEN', 0);
    const entries = await queue().take(1);
    expect(entries).toMatchObject([{ lines: [] }]);
    await settle(queue(), entries);
    expect(await output()).toMatchObject({ backlog: 0, counts: { lost: 3 } });
  });

  it('refuses new lines when Redis is full, and still drains', async () => {
    await store.declareOutputs(redis, ['a']);
    await add('1');
    await call('CONFIG', 'SET', 'maxmemory', 1);
    await expect(add('2')).rejects.toMatchObject({ kind: 'full' });
    await store.sendHeartbeat(redis, { id: 'me', pid: 1 });
    const entries = await queue().take(1);
    const tweets = [{ key: '1', entryId: entries[0].id }];
    expect(await queue().claim({ id: 'c', entries, tweets, stored: [] }, 9)).toEqual(new Set());
    await settle(queue(), entries);
    expect(await store.readSnapshot(redis)).toMatchObject({
      backlog: 0,
      heartbeats: [{ id: 'me' }],
    });
  });
});

it('keeps a broken line once, from the first output that reads it', async () => {
  const names = ['(collection)', 'a', 'b'];
  await store.declareOutputs(redis, names);
  await add('{"cut');
  const counts = [];
  for (const name of names) {
    const from = queue(name);
    const entries = await from.take(1);
    const [{ id, lines }] = entries;
    const letter = { id: `${id}.0`, reason: 'cut', receivedAt: 5, line: lines[0] };
    await settle(from, entries, { deadLetters: name === '(collection)' ? [] : [letter] });
    counts.push((await store.readSnapshot(redis)).deadLetters);
    await store.purgeDeadLetters(redis, [letter.id]);
  }
  expect(counts).toEqual([0, 1, 0]);
});

it('replays a dead letter to its own output, also when Redis is full', async () => {
  await store.declareOutputs(redis, ['a']);
  const line = Buffer.from([0xff, 0, 0x7b]);
  const letter = {
    id: '1',
    reason: 'half \ud83d',
    receivedAt: 1_800_000_000_001,
    output: 'a',
    line,
  };
  await settle(queue(), [], { deadLetters: [letter] });
  await call('CONFIG', 'SET', 'maxmemory', 1);
  await store.replayDeadLetters(redis, [letter]);
  await store.replayDeadLetters(redis, [letter]);
  expect(await store.readSnapshot(redis)).toMatchObject({ deadLetters: 1, backlog: 1 });
  const { receivedAt } = letter;
  expect(await queue().take(1)).toMatchObject([
    { lines: [line], output: 'a', origin: 'replay', receivedAt, letter: '1' },
  ]);
});

describe('an output', () => {
  it('that is new gets what still waits, and one that is gone stops holding it', async () => {
    await store.declareOutputs(redis, ['old']);
    await add('1');
    await drain(queue('old'));
    await add('2');
    await store.declareOutputs(redis, ['a'], 60_000);
    expect((await output()).backlog).toBe(1);
    await drain(queue());
    expect(await call('XLEN', KEYS.lines)).toBe(1);
    await until(async () => (await store.declareOutputs(redis, ['a'], 1), !(await output('old'))));
    expect(await call('XLEN', KEYS.lines)).toBe(0);
    expect((await store.readSnapshot(redis)).retired).toMatchObject({
      name: 'old',
      undelivered: 1,
    });
    expect((await output()).counts.lost).toBeUndefined();
  });

  it('is rescued from a silent replica, and never from a live one', async () => {
    await store.declareOutputs(redis, ['a']);
    for (const consumer of ['live', 'dead']) {
      await add(consumer);
      await queue('a', consumer).take(1);
    }
    await store.sendHeartbeat(redis, { id: 'live', pid: 1 });
    const mine = queue();
    expect(await mine.rescue(60_000)).toBe(1);
    expect(texts(await mine.take(1))).toEqual(['dead']);
  });
});

describe('a claim', () => {
  let mine, entries, follows;
  const claim = (id, more, window = 9) =>
    mine.claim({ id, entries, tweets: [], stored: [], ...more }, window);
  const take = async () => (await add('a line'), (entries = await mine.take(1)));
  beforeEach(async () => {
    await store.declareOutputs(redis, ['a']);
    [mine, follows] = [queue(), '0'];
    await take();
  });
  const repeats = async (window, ...claims) => {
    const tweets = claims.map((claim) => ({
      key: claim.split('@')[0],
      entryId: claim.split('@')[1],
    }));
    const more = { follows, tweets };
    return [...(await claim((follows += '+'), more, window))];
  };

  it('drops a repeat, but never the same entry read again after a crash', async () => {
    expect(await repeats(9, '1@x', '2@x', '1@x')).toEqual([2]);
    expect(await repeats(9, '2@y', '3@y')).toEqual([0]);
    expect(await repeats(9, '1@x', '2@x', '1@x')).toEqual([2]);
  });

  it('is remembered for at least the window, and at most twice that', async () => {
    for (const id of [1, 2, 3]) await repeats(2, `${id}@x`);
    expect(await repeats(2, '1@y')).toEqual([0]);
    await repeats(2, '4@x');
    expect(await repeats(2, '1@y', '4@y')).toEqual([1]);
  });

  it('takes more ids than Lua can unpack at once', async () => {
    const claims = Array.from({ length: 20_000 }, (_, id) => `${id}@x`);
    expect(await repeats(1e6, ...claims, '7@x')).toEqual([20_000]);
  });

  it('is released for a refused tweet, so that its replay goes through', async () => {
    await repeats(9, `1@${entries[0].id}`, '2@earlier');
    await settle(mine, entries, { released: ['1', '2'] });
    await take();
    expect(await repeats(9, '1@y', '2@y')).toEqual([1]);
  });

  it('counts for one destination, and the first has the ids of release 1.0.0', async () => {
    await call('HSET', `${KEYS.seen}a`, '1', 'old');
    mine.destination = 'another';
    expect(await repeats(9, '1@x', '2@x')).toEqual([]);
    expect(await repeats(9, '1@y')).toEqual([0]);
    mine.destination = '';
    expect(await repeats(9, '1@y', '2@y')).toEqual([0]);
  });

  it('leaves an intent to the parser that takes over, and fails from then on', async () => {
    const tweets = ['1', '1', '2'].map((key) => ({ key, entryId: 'x' }));
    await claim('c', { tweets, place: { file: 'half \ud83d' }, stored: ['0'] });
    const batch = entries;
    await take();
    const other = queue('a', 'other');
    await other.rescue(0);
    expect(await other.take(1)).toEqual(batch);
    expect(other.takeIntent(batch)).toMatchObject({
      id: 'c',
      keys: ['1', '2'],
      place: { file: 'half \ud83d' },
      stored: ['0'],
    });
    expect(await other.take(1)).toEqual(entries);
    expect(await claim('d', { entries: batch, follows: 'c' })).toBeUndefined();
    await settle(mine, batch);
    expect((await output()).backlog).toBe(2);
  });

  it('can be repeated, but does not replace a later one', async () => {
    await claim('first');
    expect(await claim('first')).toEqual(new Set());
    await claim('second', { follows: 'first' });
    expect(await claim('first')).toBeUndefined();
  });

  it('fails when Redis has come back empty', async () => {
    await call('FLUSHALL');
    expect(await claim('c')).toBeUndefined();
  });
});

describe('coverage', () => {
  it.each([
    ['connects later', 90, [20, 90]],
    ['was connected', 15, []],
  ])('leaves no hole after a loss of Redis when the fetcher %s', async (_, from, rest) => {
    await store.store(redis).addLossGap({ startAt: 10, endAt: 20, cause: 'lost' });
    expect((await new store.RuleBookReader(redis).read()).inheritedUntil).toBe(0);
    await store.append(redis, { arrivals: [], coverage: { from, until: 100 } });
    const gaps = await store.readAllGaps(redis);
    expect(gaps.flatMap(({ startAt, endAt }) => [startAt, endAt])).toEqual([10, 20, ...rest]);
  });

  const T = 1_800_000_000_001;
  const cover = (from, until) =>
    store.append(redis, { arrivals: [], coverage: { from: T + from, until: T + until } });

  it('makes a gap of each hole, once, with its first and latest cause', async () => {
    await cover(0, 10);
    await cover(10, 20);
    for (const cause of ['cut', 'busy', 'no credits']) await store.noteCause(redis, { cause });
    await store.noteCause(redis, { cause: 'crashed', guessed: true });
    await cover(50, 60);
    await cover(50, 60);
    await cover(70, 80);
    expect(await store.readAllGaps(redis)).toEqual([
      { id: 1, startAt: T + 20, endAt: T + 50, cause: 'cut; then no credits' },
      { id: 2, startAt: T + 60, endAt: T + 70, cause: 'Redis lost its latest writes' },
    ]);
  });
});

it('lets no text break a script', async () => {
  await store.declareOutputs(redis, ['a']);
  await add('1');
  const odd = '\ud83d \udc00 \\ud83d \0 " 😀';
  await settle(queue(), await queue().take(1), { counts: { [`rule:${odd}`]: 1 }, delayMs: NaN });
  expect(await output()).toMatchObject({ backlog: 0 });
  expect(Object.keys((await output()).counts)).toContainEqual(
    expect.stringMatching(/^rule:\ufffd \ufffd .*😀$/),
  );
  await redis.write(['SET', 'key', 'half \ud83d']);
  expect(await call('GET', 'key')).toBe('half \ufffd');
});

it("keeps the latest rules through a restore or a loss of Redis, and takes another's change", async () => {
  const bookOf = (value) => ({ history: [], wanted: [{ value, tag: 't' }], inheritedUntil: 0 });
  const [fetcher, command] = ['a', 'b'].map((holder) => new store.RedisRuleStore(redis, holder));
  await fetcher.save(bookOf('cats'));
  const backup = await call('HGETALL', KEYS.rules);
  await command.read();
  await command.save(bookOf('dogs'));
  expect(await fetcher.read()).toEqual(bookOf('dogs'));

  for (const fault of [['HSET', KEYS.rules, ...backup], ['FLUSHALL']]) {
    await call(...fault);
    expect(await fetcher.read()).toEqual(bookOf('dogs'));
    expect(await new store.RuleBookReader(redis).read()).toEqual(bookOf('dogs'));
  }
});

it('counts the tweets of a repeated write once', async () => {
  const write = (writer, number) =>
    store.append(redis, { arrivals: [], paid: 5, write: { writer, number } });
  const counts = [];
  for (const [writer, number] of ['a0', 'a0', 'a1', 'a0', 'b0']) {
    counts.push((await write(writer, Number(number))).today);
  }
  expect(counts).toEqual([5, 5, 10, 10, 15]);
});

it('gives a lease to one holder at a time', async () => {
  const lease = (holder) => store.lease(redis, 'x', holder, 60_000);
  const hold = (holder) => lease(holder).hold();
  expect([await hold('a'), await hold('b'), await hold('a')]).toEqual([true, false, true]);
  await lease('b').release();
  expect(await hold('b')).toBe(false);
  await lease('a').release();
  expect(await hold('b')).toBe(true);
});

it('hands each order to its own worker, once', async () => {
  const workers = ['a', 'b'].map((id) => ({ id, history: [] }));
  await store.orderRestart(redis, 'b', { pid: 1 });
  expect(await store.sendWorkerRecords(redis, workers)).toEqual([undefined, { pid: 1 }]);
  expect((await store.sendWorkerRecords(redis, workers)).filter(Boolean)).toEqual([]);
});

it('names damaged heartbeats instead of failing', async () => {
  await call('HSET', KEYS.heartbeats, 'a', 'not json', 'b', 'null', 'c', '{"id":"c"}');
  expect((await store.readSnapshot(redis)).corrupt.sort()).toEqual(['a', 'b', 'c']);
});

it('reads the server settings where CONFIG is denied', async () => {
  await call('ACL', 'SETUSER', 'guest', 'on', '>secret', '~*', '+@all', '-config');
  const url = server.url.replace('//', '//guest:secret@');
  const info = await store.withRedis({ redis: { url, timeout: 5000 } }, store.readServerInfo);
  expect(info).toMatchObject({ evictionPolicy: 'noeviction', appendOnly: true });
  const wrong = { redis: { url: url.replace('secret', 'guess'), timeout: 5000 } };
  await expect(store.withRedis(wrong, store.readServerInfo)).rejects.toThrow('WRONGPASS');
});

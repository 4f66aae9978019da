// The current build opens a working folder that release 1.0.0 left: see make-fixture.js.
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { readTopic, sharedKafka, startSimulator, until } from '@amba/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Pipeline } from '../pipeline.ts';
import { unpack } from './fixture.ts';

let x, front, brokers, pipeline, facts, filesBefore, queued;
/** Every request that the product made of X. */
const requests = [];

const read = (name) => readFileSync(join(pipeline.folder, name));
const linesOf = (bytes) => bytes.toString().split('\n').slice(0, -1);
const printed = async (...args) => (await pipeline.command(...args, '--json')).stdout;
const status = async () => JSON.parse(await printed('status'));
const gaps = async () => JSON.parse(await printed('gaps', 'list'));
const deadLetters = async () => linesOf(await printed('dead-letters', 'list')).map(JSON.parse);
const asked = (path) => requests.filter(({ pathname }) => pathname === `/2/tweets/search/${path}`);
// The fetcher that stopped without Redis is still on the books, as lost.
const fetcher = ({ workers }) => workers.find(({ role, well }) => role === 'fetcher' && well);
const untilStatus = (condition) =>
  until(
    async () => {
      const now = await status();
      return condition(now) && now;
    },
    { what: String(condition) },
  ).catch((cause) => Promise.reject(new Error(pipeline.output.slice(-4000), { cause })));

beforeAll(async () => {
  [x, { brokers }] = await Promise.all([startSimulator(), sharedKafka()]);
  // A new reading would replace the stored one.
  await x.fault({ kind: 'refuse', error: 'html-503', endpoint: 'usage' });
  front = createServer((incoming, reply) => {
    const url = new URL(incoming.url, x.url);
    requests.push(url);
    const onward = request(url, { method: incoming.method, headers: incoming.headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => reply.destroy()));
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  const apiUrl = `http://127.0.0.1:${front.address().port}`;
  const variables = {
    TWITTER_API_URL: apiUrl,
    TWITTER_BEARER_TOKEN: x.token,
    KAFKA_BROKERS: brokers,
  };
  // `up` starts Redis from the data folder. The pipeline's own way to Redis is never used.
  pipeline = new Pipeline(variables, {}, 'redis://unused.invalid');
  facts = await unpack(pipeline.folder, apiUrl);
  queued = [...facts.delivered, ...facts.taken, ...facts.waiting, ...facts.saved];
  filesBefore = Object.keys(facts.wholeBytes).map((name) => [name, read(name)]);
  // The user has mended the module, so that its dead letter can be replayed.
  writeFileSync(join(pipeline.folder, 'own.mjs'), 'export default (tweet) => tweet.id;\n');

  pipeline.start(['up', '--quiet']);
  await untilStatus(
    ({ backlog, received }) => backlog === 0 && received.today > facts.status.received.today,
  );
}, 360_000);

afterAll(async () => {
  await pipeline?.stop();
  front?.close();
  await x?.stop();
});

test('the files go on whole, with the backlog and the saved lines once each', () => {
  const all = queued.toSorted();
  const [header, ...rows] = linesOf(read('out/table.csv'));
  expect(header).toBe('id;lang;author_username');
  expect(rows.map((row) => row.split(';')[0]).sort()).toEqual(all);
  expect(rows.filter((row) => row.split(';').length !== 3)).toEqual([]);
  const archived = linesOf(gunzipSync(read('out/archive.jsonl.gz')));
  expect(archived.map((line) => JSON.parse(line).data.id).sort()).toEqual(all);
  expect(linesOf(read('out/own.txt')).sort()).toEqual(all.filter((id) => id !== facts.unlucky));

  for (const [name, before] of filesBefore) {
    const whole = facts.wholeBytes[name];
    expect(before.length, `${name} had an unfinished append`).toBeGreaterThan(whole);
    expect(read(name).subarray(0, whole)).toEqual(before.subarray(0, whole));
  }
  const names = readdirSync(join(pipeline.folder, 'out')).filter((name) => !name.startsWith('.'));
  expect(names.sort()).toEqual(['archive.jsonl.gz', 'own.txt', 'table.csv']);
});

test('Kafka, which was away, gets every tweet once', async () => {
  const messages = await readTopic(brokers, 'upgrade-from-1');
  expect(messages.map(({ key }) => key).sort()).toEqual(queued.toSorted());
});

test('the counts go on, and a remembered id is dropped as a repeat', async () => {
  const { outputs } = await status();
  const added = queued.length - facts.delivered.length;
  for (const name of ['table', 'archive', 'own']) {
    const before = facts.status.outputs.find((output) => output.name === name);
    expect(outputs.find((output) => output.name === name)).toMatchObject({
      state: 'up',
      delivered: before.delivered + added,
      repeats: before.repeats + 1,
      lost: 0,
    });
  }
});

test('the settings give the same rules', async () => {
  await until(async () => (await x.stats()).rules.length > 0);
  expect((await x.stats()).rules).toMatchObject(facts.rules);
});

test('the budget is still spent, and the saved lines count against it', async () => {
  const now = await untilStatus((now) => fetcher(now)?.state === 'paused');
  const spent = facts.status.received.today;
  expect(now.budget).toMatchObject({ daily: spent, monthly: spent });
  const total = spent + facts.saved.length;
  expect(now.received).toMatchObject({ today: total, thisMonth: total });
  expect(asked('stream')).toEqual([]);
});

test("X's last report of usage is still shown", async () => {
  const { used, cap, at } = facts.status.usage;
  expect((await status()).usage).toMatchObject({ used, cap, at });
});

test('gaps keep their cause, state and count, and none is searched unasked', async () => {
  const listed = await until(async () => {
    const all = await gaps();
    return all.every(({ state }) => state !== 'waiting') && all;
  });
  const states = ['searched', 'partly searched', 'not searched', 'not searched', 'open'];
  expect(listed.map(({ state }) => state)).toEqual(states);
  const kept = ({ id, startAt, endAt, found, fillable }) => [id, startAt, endAt, found, fillable];
  expect(listed.map(kept)).toEqual(facts.gaps.map(kept));
  for (const at of [0, 1, 2, 3]) expect(listed[at].cause).toBe(facts.gaps[at].cause);
  expect(listed[1].why).toContain('stopped at the limit of 10 tweets');
  expect(listed[2].why).toContain('gaps.autoFill is off');
  expect(listed[3].why).toContain('collection was paused for the budget');
  expect(asked('recent')).toEqual([]);
});

test('open and closed incidents are still listed', async () => {
  const [page] = await until(() => /http:\/\/127\.0\.0\.1:\d+\/(?=")/.exec(pipeline.output));
  const { incidents } = await until(async () => {
    const view = await (await fetch(`${page}status.json`)).json();
    return view.at > 0 && view;
  });
  expect(new Set(facts.incidents.map(({ closedAt }) => Boolean(closedAt))).size).toBe(2);
  for (const before of facts.incidents) {
    const { key, level, openedAt } = before;
    const kept = before.closedAt ? before : { key, level, openedAt };
    expect(incidents).toContainEqual(expect.objectContaining(kept));
  }
});

test('dead letters keep their bytes and reasons, and can be replayed', async () => {
  const [broken, refused] = facts.deadLetters;
  expect(await deadLetters()).toMatchObject([broken, { ...refused, output: 'own' }]);

  expect((await pipeline.command('dead-letters', 'replay', refused.id)).code).toBe(0);
  await untilStatus(({ backlog }) => backlog === 0);
  expect(linesOf(read('out/own.txt')).sort()).toEqual(queued.toSorted());
  expect(linesOf(read('out/table.csv'))).toHaveLength(1 + queued.length);
  expect(await deadLetters()).toMatchObject([broken]);
});

test('with a higher budget, the back-off still holds and a search goes on from its page', async () => {
  const settings = read('amba-twitter.yaml').toString();
  const raised = settings.replace(/(daily|monthly): \d+/g, '$1: 1000');
  writeFileSync(join(pipeline.folder, 'amba-twitter.yaml'), raised);
  const { id } = fetcher(await status());
  const [restart, fill] = await Promise.all([
    pipeline.command('restart', id),
    pipeline.command('gaps', 'fill', '2', '--yes'),
  ]);
  expect([restart.code, fill.code], restart.stderr + fill.stderr).toEqual([0, 0]);

  const now = await untilStatus((now) => fetcher(now)?.state === 'backing-off');
  expect(fetcher(now).retryAt).toBe(facts.retryAt);
  expect(asked('stream')).toEqual([]);
  // Once in each spelling, since the simulator refuses the first.
  expect(asked('recent').map(({ searchParams }) => searchParams.get('next_token'))).toEqual([
    facts.pageToken,
    facts.pageToken,
  ]);
  expect((await gaps())[1]).toMatchObject({ state: 'searched', found: 10, recovered: null });
});

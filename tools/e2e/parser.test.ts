import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ambaEventSchema } from '@amba/tweets';
import { readTopic, sharedKafka, startProxy, streamTopic, until } from '@amba/testing';
import { expect, it } from 'vitest';
import { forThisTest, idFile, scene, uniqueTopic } from './scene.ts';

const tweet = (id, more = {}) => JSON.stringify({ data: { id: String(id), text: 'a', ...more } });
const add = (client, ...lines) =>
  client
    .multi()
    .xadd('amba:lines', '*', 'lines', lines.join('\n'))
    .hincrby('amba:totals', 'lines', lines.length)
    .exec();

async function kafkaScene() {
  const { brokers } = await sharedKafka();
  const topic = uniqueTopic();
  const settings = { outputs: { events: { kafka: { topic } } }, kafka: { timeout: '15s' } };
  return {
    ...(await scene({ settings, variables: () => ({ KAFKA_BROKERS: brokers }) })),
    brokers,
    topic,
  };
}

it(
  'carries 100,000 tweets through two parsers, none missing or repeated',
  { timeout: 240_000 },
  async () => {
    const { pipeline, x, client, brokers, topic, connected } = await kafkaScene();
    for (const role of ['parser', 'parser', 'fetcher']) await pipeline.run(role);
    await connected();
    await x.burst(100_000);
    await pipeline.until(({ delivered }) => delivered >= 100_000, 120_000);
    expect(await client.xinfo('CONSUMERS', 'amba:lines', 'events')).toHaveLength(2);
    expect(await client.xlen('amba:lines')).toBe(0);

    const keys = [];
    for await (const { key, value } of streamTopic(brokers, topic)) {
      if (keys.push(key) % 100 === 0)
        expect(ambaEventSchema.parse(JSON.parse(value)).subj_id).toBe(key);
    }
    const sent = (await x.ledger()).tweets.map(({ id }) => id);
    expect(keys.sort().join()).toBe(sent.sort().join());
  },
);

it('drops repeats, counts notices, and keeps broken and oversized lines apart from their neighbours', async () => {
  const { pipeline, x, client, brokers, topic, connected } = await kafkaScene();
  await pipeline.run('parser');
  await pipeline.run('fetcher');
  await connected();
  const [broken, huge] = ['{"data":{"id":"2","text":"cut', tweet(3, { text: 'x'.repeat(2e6) })];
  await x.sendLines([tweet(1), broken, '{"limit":{"track":5}}', huge, tweet(1), tweet(4)]);
  await client.xadd('amba:lines', '*', 'other', 'field');
  const status = await pipeline.until(
    (now) => now.deadLetters === 3 && now.delivered === 2 && now.backlog === 0 && now,
  );
  expect(status).toMatchObject({ notices: { limit: 1 }, outputs: [{ repeats: 1, lost: 0 }] });
  expect((await readTopic(brokers, topic)).map(({ key }) => key).sort()).toEqual(['1', '4']);

  const raw = (await pipeline.command('dead-letters', 'list', '--raw')).stdout;
  expect(raw.trimEnd().split('\n').sort()).toEqual([broken, huge, 'other field'].sort());
  expect((await pipeline.command('dead-letters', 'list')).stdout).toContain('max.message.bytes');
  expect((await pipeline.command('dead-letters', 'purge')).code).toBe(1);
  expect((await pipeline.command('dead-letters', 'purge', '--yes')).stdout).toBe('Purged: 3.\n');

  const tail = pipeline.start(['tail', '--json', '--from-beginning']);
  await until(() => pipeline.output.includes('"subj_id":"4"'));
  expect(await tail.stop('SIGINT')).toBe(0);
});

it('delivers what a killed replica had taken, under another name', async () => {
  const { pipeline, client, arrived } = await scene();
  await add(client, tweet(1), tweet(2));
  await client.xgroup('CREATE', 'amba:lines', 'ids', '0');
  await client.xreadgroup('GROUP', 'ids', 'parser-gone', 'STREAMS', 'amba:lines', '>');
  await pipeline.run('parser');
  await arrived(['1', '2']);
  await until(async () => (await client.xlen('amba:lines')) === 0);
});

it('starts from the first line when Redis comes back empty, and repeats under the same id after a rewind', async () => {
  const outputs = {
    events: { file: 'events.jsonl' },
    slow: { module: 'gone.mjs', file: 'slow.txt' },
  };
  const { pipeline, redis, client, written } = await scene({ settings: { outputs } });
  await pipeline.run('parser');
  const { pid } = await pipeline.worker(({ role }) => role === 'parser');
  process.kill(pid, 'SIGSTOP');
  await redis.restart({ empty: true });
  for (let id = 1; id <= 10; id++) await add(client, tweet(id));
  process.kill(pid, 'SIGCONT');
  await pipeline.until(({ delivered }) => delivered === 10);

  await client.xgroup('SETID', 'amba:lines', 'events', '0');
  await until(() => written('events').length === 20);
  expect(new Set(written('events').map((line) => JSON.parse(line).id)).size).toBe(10);
});

it('reads its entries again on a new connection when the reply to a read is swallowed', async () => {
  let link;
  const { pipeline, client, arrived } = await scene({
    variables: async ({ redis }) => {
      link = forThisTest(await startProxy(redis.port));
      return { REDIS_URL: `redis://127.0.0.1:${link.port}` };
    },
  });
  await pipeline.run('parser');
  await until(async () => (await client.info('clients')).includes('blocked_clients:1'));
  link.dropReplies();
  await add(client, tweet(1));
  await until(async () => (await client.xpending('amba:lines', 'ids'))[0] === 1);
  link.heal();
  await arrived(['1']);
});

it('goes on with one output while others fail, and catches up without a loss or a repeat', async () => {
  const outputs = {
    ids: idFile('ids'),
    blocked: { fields: ['id'], file: 'blocked/ids.txt' },
    kafka: { kafka: {} },
    picky: { module: 'picky.mjs', file: 'picky.txt' },
    tagged: { ...idFile('tagged'), tags: ['rare'] },
  };
  const closed = await startProxy(1);
  await closed.stop();
  const { pipeline, client, written, arrived, reconfigure } = await scene({
    settings: { outputs, otherTags: ['rare'] },
    variables: () => ({ KAFKA_BROKERS: `127.0.0.1:${closed.port}` }),
  });
  const file = (name) => join(pipeline.folder, name);
  writeFileSync(file('blocked'), 'a file where a folder should be');
  writeFileSync(
    file('picky.mjs'),
    "export default ({ id }) => { if (id === '2') throw new Error('no twos'); return id; };",
  );
  await pipeline.run('parser');
  const rare = JSON.stringify({
    data: { id: '3', text: '' },
    matching_rules: [{ id: '9', tag: 'rare' }],
  });
  await add(client, tweet(1), tweet(2), rare);
  await arrived(['1', '2', '3']);
  const states = ({ outputs }) =>
    outputs.map(({ name, state, backlog }) => `${name} ${state} ${backlog}`).join();
  await pipeline.until(
    (now) => states(now) === 'blocked failing 3,ids up 0,kafka failing 3,picky up 0,tagged up 0',
  );
  expect([written('picky'), written('tagged')]).toEqual([['1', '3'], ['3']]);
  expect((await pipeline.command('dead-letters', 'list')).stdout).toMatch(/for picky\n.*no twos/);

  rmSync(file('blocked'));
  mkdirSync(file('blocked'));
  writeFileSync(file('picky.mjs'), 'export default ({ id }) => id;');
  const { kafka, ...kept } = outputs;
  reconfigure({
    outputs: { ...kept, added: idFile('added') },
    parser: { retireOutputsAfter: '1s' },
  });
  expect((await pipeline.command('restart', '--all')).code).toBe(0);
  await arrived(['1', '2', '3'], 'added');
  await until(async () => (await client.xlen('amba:lines')) === 0);
  await pipeline.command('dead-letters', 'replay');
  await arrived(['2'], 'picky');
  const {
    outputs: after,
    deadLetters,
    problems,
  } = await pipeline.until((now) => now.backlog === 0 && now);
  expect(after.map(({ name, delivered }) => `${name} ${delivered}`).join()).toBe(
    'added 3,blocked 3,ids 3,picky 3,tagged 1',
  );
  expect([deadLetters, written()]).toEqual([0, ['1', '2', '3']]);
  expect(problems.map(({ key }) => key)).toContain('retired:kafka');
});

it('imports at the pace of the parsers, and not as live tweets', async () => {
  const { pipeline, written } = await scene();
  const lines = Array.from({ length: 12_000 }, (_, id) => tweet(id + 1, { text: 'x'.repeat(500) }));
  writeFileSync(join(pipeline.folder, 'archive.jsonl'), [...lines, lines[0], '{"cut'].join('\n'));
  const importing = pipeline.command('import', 'archive.jsonl');
  await pipeline.until(({ backlog }) => backlog >= 5000);
  await pipeline.run('monitor');
  expect((await pipeline.status()).backlog).toBeLessThan(8000);
  await pipeline.run('parser');
  const { code, stderr } = await importing;
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/archive.jsonl:12002[^]*12,001 queued/),
  ]);
  const status = await pipeline.until((now) => now.backlog === 0 && now);
  expect(status).toMatchObject({
    lastTweetAt: undefined,
    received: { today: 0 },
    delivered: 12_000,
  });
  expect(written()).toHaveLength(12_000);
});

it('writes an import again only where the path has changed', async () => {
  const { pipeline, written, arrived, reconfigure } = await scene({
    settings: { outputs: { ids: idFile('ids'), moved: idFile('before') } },
  });
  writeFileSync(join(pipeline.folder, 'archive.jsonl'), `${tweet(1)}\n${tweet(2)}`);
  await pipeline.run('parser');
  await pipeline.command('import', 'archive.jsonl');
  await arrived(['1', '2'], 'before');
  reconfigure({ outputs: { ids: idFile('ids'), moved: idFile('after') } });
  expect((await pipeline.command('restart', '--all')).code).toBe(0);
  await pipeline.command('import', 'archive.jsonl');
  await pipeline.until(({ backlog }) => backlog === 0);
  expect(['ids', 'before', 'after'].map(written)).toEqual(Array(3).fill(['1', '2']));
});

it('delivers a live tweet whose tag holds half of a surrogate pair', async () => {
  const { pipeline, client, written } = await scene();
  await add(
    client,
    JSON.stringify({ data: { id: '1', text: '' }, matching_rules: [{ tag: 'a\ud83d' }] }),
  );
  await pipeline.run('parser');
  const { matches } = await pipeline.until((now) => now.delivered === 1 && now);
  expect([written(), matches]).toEqual([['1'], { 'a\ufffd': 1 }]);
});

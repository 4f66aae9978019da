import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:tls';
import { listenOnLoopback } from '@amba/servers';
import { selfSigned, startProxy, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { forThisTest, scene } from './scene.ts';

const inRedis = async (client) =>
  (await client.xrange('amba:lines', '-', '+')).flatMap(([, fields]) => fields[1].split('\n'));
const idsInRedis = async (client) =>
  (await inRedis(client)).map((line) => JSON.parse(line).data?.id);
const attempts = async (x) => (await x.stats()).connections;

it('appends lines unchanged, a lone one at once, and never joins half a line to the next', async () => {
  const { pipeline, x, client, connected } = await scene({ simulator: { keepAliveMs: 60_000 } });
  await pipeline.run('fetcher');
  await connected();
  const line =
    '{"data": {"id":"1","text":"🧬\u2028"},"matching_rules":[{"id":1377649934414049282}]}';
  await x.sendLines([line]);
  await until(async () => (await inRedis(client)).length === 1);
  await x.sendBytes('{"data":{"id":"2","te');
  await x.fault({ kind: 'close' });
  await connected(2);
  await x.sendLines([line]);
  await pipeline.until(({ backlog, cutLines }) => backlog === 2 && cutLines === 1);
  expect(await inRedis(client)).toEqual([line, line]);

  const [{ query, userAgent }] = await attempts(x);
  expect(query['tweet.fields']).toContain('note_tweet');
  expect(query.expansions).toContain('referenced_tweets.id.author_id');
  expect(userAgent).toMatch(/^amba-twitter\/\d/);
});

it('gives up a silent socket, and one that never answers', async () => {
  const { pipeline, x, connected } = await scene({ settings: { x: { silenceLimit: '1s' } } });
  await pipeline.run('fetcher');
  await connected();
  await x.fault({ kind: 'hang-before-headers' });
  await x.fault({ kind: 'hang' });
  await until(async () => (await attempts(x)).length >= 3);
  await x.clearFaults();
  const gap = await pipeline.until(({ gaps }) => gaps.find(({ id }) => id === 1));
  expect(gap.cause).toMatch(/^X sent nothing.*then X cannot be reached \(no answer within 1 s\)/);
});

it('reconnects on each in-band disconnect, which is no tweet and no dead letter', async () => {
  const { pipeline, x, connected } = await scene();
  await pipeline.run('fetcher');
  await pipeline.run('parser');
  await connected();
  await x.fault({ kind: 'disconnect', type: 'OperationalDisconnect', host: 'api.twitter.com' });
  await connected(2);
  await x.fault({ kind: 'disconnect', type: 'UpstreamOperationalDisconnect', host: 'api.x.com' });
  await connected(3);
  const status = await pipeline.until(
    (now) => now.notices.disconnect === 2 && now.gapCount === 2 && now,
  );
  expect(status).toMatchObject({ delivered: 0, deadLetters: 0, lastTweetAt: undefined });
  expect(status.gaps[0].cause).toContain('UpstreamOperationalDisconnect');
});

it('waits out a ghost connection, while a second fetcher stands by and later takes over', async () => {
  const { pipeline, x, connected } = await scene();
  const first = await pipeline.run('fetcher');
  await connected();
  const second = await pipeline.run('fetcher');
  await pipeline.worker(({ id, state }) => id === second.id && state === 'standby');
  await x.fault({ kind: 'ghost', durationMs: 1000 });
  await pipeline.until(({ gapCount }) => gapCount === 1);
  expect((await attempts(x)).map(({ status }) => status)).toContain(429);
  await first.stop();
  await pipeline.worker(({ id, state }) => id === second.id && state === 'streaming');
  expect((await x.stats()).mostConnections).toBe(1);

  expect((await pipeline.command('disconnect')).code).toBe(1);
  expect((await pipeline.command('disconnect', '--yes')).stdout).toContain('ended: 1');
});

it('names each refusal with its remedy, keeps the token to itself, and resumes unaided', async () => {
  const { pipeline, x, connected } = await scene({
    settings: { x: { timeScale: 0.001 } },
    simulator: { token: 'SECRET-TOKEN', timeScale: 0.001 },
  });
  await x.fault({ kind: 'refuse', error: 'html-503' });
  await pipeline.run('fetcher');
  const refusals = [
    ['unauthorized', 'x:unauthorized', 'TWITTER_BEARER_TOKEN'],
    ['credits-depleted', 'x:credits', 'Buy credits'],
    ['forbidden', 'x:forbidden', 'attach the app'],
    ['no-credits', 'x:credits', 'Buy credits'],
    ['no-rules', 'x:no-rules', 'rules apply'],
    ['usage-capped', 'x:usage-cap', 'Raise the cap'],
  ];
  for (const [error, key, remedy] of refusals) {
    await x.fault({ kind: 'refuse', error });
    const problem = await pipeline.until(({ problems }) => problems.find((p) => p.key === key));
    expect(problem.remedy).toContain(remedy);
  }
  const passing = {
    provisioning: 'subscription',
    'rate-limited': 'rate limit',
    'html-503': 'server error',
  };
  for (const [error, words] of Object.entries(passing)) {
    await x.fault({ kind: 'refuse', error });
    await pipeline.worker(({ detail }) => detail?.includes(words));
  }
  await x.clearFaults();
  await connected();
  expect(await pipeline.worker(({ state }) => state === 'streaming')).toMatchObject({
    restarts: 0,
  });
  expect(pipeline.output + JSON.stringify(await pipeline.status())).not.toContain('SECRET-TOKEN');
});

it('keeps its back-off across kill -9, and stops in the middle of one', async () => {
  const { pipeline, x } = await scene({ settings: { x: { timeScale: 1 } } });
  await x.fault({ kind: 'refuse', error: 'provisioning' });
  const fetcher = await pipeline.run('fetcher');
  const before = await pipeline.worker(({ state }) => state === 'backing-off');
  process.kill(before.pid, 'SIGKILL');
  const after = await pipeline.worker(({ state, restarts }) => restarts && state === 'backing-off');
  expect(after.retryAt).toBe(before.retryAt);
  expect(await fetcher.stop()).toBe(0);
  expect(await attempts(x)).toHaveLength(1);
});

it('tries a mended token at once', async () => {
  const { pipeline, x, connected } = await scene({ settings: { x: { timeScale: 1 }, rules: [] } });
  await x.addRules([{ value: 'cats' }]);
  const wrong = await pipeline.run('fetcher', { TWITTER_BEARER_TOKEN: 'wrong' });
  await pipeline.worker(({ state }) => state === 'blocked');
  await wrong.stop();
  await pipeline.run('fetcher');
  await connected(2);
  expect((await attempts(x)).map(({ status }) => status)).toEqual([401, 200]);
});

it('hands in what it has received and closes the socket when stopped', async () => {
  const { pipeline, x, client, connected } = await scene();
  const fetcher = await pipeline.run('fetcher');
  await connected();
  await client.client('PAUSE', 1000, 'WRITE');
  const ids = await x.post(20);
  expect(await fetcher.stop()).toBe(0);
  expect(await idsInRedis(client)).toEqual(ids);
  expect((await x.stats()).connected).toBe(false);
});

/** Joins a client's socket to a port on loopback. */
function splice(socket, port) {
  const target = connect(port, '127.0.0.1');
  socket.on('error', () => target.destroy()).pipe(target);
  target.on('error', () => socket.destroy()).pipe(socket);
}

async function listening(server) {
  onTestFinished(() => void server.close());
  return listenOnLoopback(server);
}

it.each([
  ['https', 0],
  ['https', 4],
  ['http', 4],
])(
  'sees a lone tweet through gzip over %s, with %i tunnels through a proxy',
  async (scheme, count) => {
    const tunnels = [];
    const proxy = createServer().on('connect', (request, socket) => {
      tunnels.push(request.headers['proxy-authorization']);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      splice(socket, Number(request.url.split(':')[1]));
    });
    const { pipeline, x, client, connected } = await scene({
      settings: { x: { gzip: true } },
      simulator: { gzip: true },
      async variables({ x }) {
        const { key, cert } = selfSigned();
        const pems = { key: readFileSync(key), cert: readFileSync(cert) };
        const front = createTlsServer(pems, (socket) => splice(socket, new URL(x.url).port));
        return {
          TWITTER_API_URL:
            scheme === 'http' ? x.url : `https://127.0.0.1:${await listening(front)}`,
          NODE_EXTRA_CA_CERTS: cert,
          ...(count > 0 && {
            HTTPS_PROXY: `http://user:secret@127.0.0.1:${await listening(proxy)}`,
          }),
        };
      },
    });
    await pipeline.run('fetcher');
    await connected();
    const ids = await x.post(1);
    await pipeline.until(({ backlog }) => backlog === 1);
    expect(await idsInRedis(client)).toEqual(ids);
    // Rules are listed, added and listed again; then comes the stream.
    expect(tunnels).toEqual(Array(count).fill(`Basic ${btoa('user:secret')}`));
    await x.fault({ kind: 'disconnect' });
    await connected(2);
    expect(await pipeline.worker(({ state }) => state === 'streaming')).toMatchObject({
      restarts: 0,
    });
  },
);

it('holds lines in order while Redis is down, and past its bound records a gap', async () => {
  let link;
  const { pipeline, x, client, connected } = await scene({
    settings: { fetcher: { queueSize: '1MB' } },
    variables: async ({ redis }) => {
      link = forThisTest(await startProxy(redis.port));
      return { REDIS_URL: `redis://127.0.0.1:${link.port}` };
    },
  });
  await pipeline.run('fetcher');
  await connected();
  link.cut();
  const held = await x.post(100);
  await until(() => pipeline.output.includes('holding lines in memory'));
  link.heal();
  await pipeline.until(({ backlog }) => backlog === 100);
  expect([await idsInRedis(client), (await pipeline.status()).gapCount]).toEqual([held, 0]);

  link.cut();
  const flood = await x.post(2000);
  await until(async () => !(await x.stats()).connected);
  link.heal();
  const gap = await pipeline.until(({ gaps }) => gaps.find(({ id }) => id === 1));
  const kept = (await idsInRedis(client)).slice(100);
  expect(gap.cause).toContain('queue filled up');
  expect(kept).toEqual(flood.slice(0, kept.length));
  expect(kept.length).toBeGreaterThan(200);
  expect(kept.length).toBeLessThan(1000);
});

it('leaves what it holds to the next fetcher when it is stopped while Redis is down', async () => {
  const { pipeline, x, redis, client, connected } = await scene();
  const fetcher = await pipeline.run('fetcher');
  await connected();
  await redis.kill();
  const ids = await x.post(50);
  await until(() => pipeline.output.includes('holding lines in memory'));
  expect(await fetcher.stop()).toBe(0);
  await redis.restart();
  await pipeline.run('fetcher');
  await until(() => pipeline.output.includes('handed in'));
  expect(await idsInRedis(client)).toEqual(ids);
  expect((await pipeline.status()).received.today).toBe(50);
});

it('with no rules anywhere names the command, and connects once it has been run', async () => {
  const { pipeline, x, connected } = await scene({ settings: { rules: [] } });
  await pipeline.run('fetcher');
  await until(() => pipeline.output.includes('rules apply --preset publishers'));
  expect(await x.stats()).toMatchObject({ connections: [], ruleWrites: 0 });
  expect((await pipeline.command('rules', 'apply', '--preset', 'publishers')).code).toBe(0);
  await connected();
});

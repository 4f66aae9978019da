import { isoSeconds, LineFramer } from '@amba/common';
import { SimulatorClient, startSimulator, until } from '@amba/testing';
import { once } from 'node:events';
import { get } from 'node:http';
import { createGunzip } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { simulatorServer } from './server.ts';
import { Simulation } from './simulation.ts';

const STREAM = '/2/tweets/search/stream';
const RULES = `${STREAM}/rules`;
const LONG_LINES =
  '?tweet.fields=context_annotations,edit_controls,entities,note_tweet,public_metrics' +
  '&user.fields=description,profile_image_url,public_metrics,url' +
  '&expansions=author_id,referenced_tweets.id.author_id';
const DEFAULTS = { token: 't', seed: 1, cap: 1e6, timeScale: 1, keepAliveMs: 20_000 };

async function start(options = {}, rules = [{ value: '#fashion', tag: 'f' }]) {
  const simulation = new Simulation({ ...DEFAULTS, ...options });
  const server = simulatorServer(simulation).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    simulation.stream.setRate(0);
    server.close().closeAllConnections();
  });
  const x = new SimulatorClient(`http://127.0.0.1:${server.address().port}`, 't');
  await x.addRules(rules);
  return x;
}

async function call(x, path, { body, method = body ? 'POST' : 'GET' } = {}) {
  const headers = { authorization: `Bearer ${x.token}` };
  const response = await fetch(x.url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  const json = text.startsWith('{') ? JSON.parse(text) : undefined;
  return { status: response.status, headers: Object.fromEntries(response.headers), text, ...json };
}

function request(x, query = '') {
  const headers = {
    authorization: `Bearer ${x.token}`,
    'user-agent': 'test',
    'accept-encoding': 'gzip',
  };
  return get(x.url + STREAM + query, { headers, agent: false }).on('error', () => {});
}

async function connect(x, query) {
  const [response] = await once(request(x, query), 'response');
  const body = response.headers['content-encoding'] ? response.pipe(createGunzip()) : response;
  const framer = new LineFramer(1e6);
  const lines = [];
  body.on('data', (chunk) => lines.push(...framer.push(chunk).map(String)));
  const closed = new Promise((resolve) => response.on('error', () => {}).on('close', resolve));
  const ids = () => lines.filter(Boolean).map((line) => JSON.parse(line).data.id);
  return { response, framer, lines, closed, ids };
}

describe('the stream', () => {
  it.each([false, true])('sends tweets and keep-alives at once (gzip: %s)', async (gzip) => {
    const x = await start({ gzip, keepAliveMs: 10 });
    const [missed] = await x.post(1);
    const stream = await connect(x, '?tweet.fields=lang');
    const [id] = await x.post(1);
    await until(() => stream.ids().length > 0 && stream.lines.includes(''));
    expect(stream.ids()).toEqual([id]);
    expect(stream.response.headers['content-encoding']).toBe(gzip ? 'gzip' : undefined);
    expect(await x.ledger()).toMatchObject({
      tweets: [
        { id: missed, sent: false },
        { id, sent: true, sentAt: expect.any(Number) },
      ],
      connections: [{ status: 200, userAgent: 'test', query: { 'tweet.fields': 'lang' } }],
      mostConnections: 1,
    });
  });

  it('posts at its rate with nobody connected, and backfills that', async () => {
    const x = await start({ backfill: true });
    await x.setRate(500);
    await until(async () => (await x.stats()).posted > 60);
    await x.setRate(0);
    const { tweets } = await x.ledger();
    const stream = await connect(x, '?backfill_minutes=1');
    await until(() => stream.lines.length >= tweets.length);
    expect(stream.ids()).toEqual(tweets.map(({ id }) => id));
  });

  it('refuses a wrong token, no rules, backfill and a second connection', async () => {
    const x = await start({}, []);
    expect((await call({ ...x, token: 'wrong' }, STREAM)).status).toBe(401);
    expect((await call(x, STREAM)).connection_issue).toBe('RuleConfigurationIssue');
    await x.addRules([{ value: 'a' }]);
    expect((await call(x, `${STREAM}?backfill_minutes=1`)).status).toBe(400);
    await connect(x);
    expect((await call(x, STREAM)).connection_issue).toBe('TooManyConnections');
    const { connections, mostConnections } = await x.stats();
    expect(connections.map(({ status }) => status)).toEqual([401, 409, 400, 200, 429]);
    expect(mostConnections).toBe(2);
  });

  it('sends only the fields and expansions that were asked for', async () => {
    const linesFor = async (query) => {
      const x = await start({}, [{ value: 'a has:media -is:retweet' }]);
      const stream = await connect(x, query);
      await x.post(1);
      await until(() => stream.lines.length);
      const { data, includes } = JSON.parse(stream.lines[0]);
      const included = Object.entries(includes ?? {}).map(([name, [first]]) => [
        name,
        Object.keys(first),
      ]);
      return { data: Object.keys(data), ...Object.fromEntries(included) };
    };
    const bare = { data: ['id', 'text', 'edit_history_tweet_ids'] };
    expect(await linesFor('')).toEqual(bare);
    expect(await linesFor('?user.fields=url&media.fields=url')).toEqual(bare);
    expect(
      await linesFor(
        '?tweet.fields=lang&media.fields=url&expansions=author_id,attachments.media_keys',
      ),
    ).toEqual({
      data: ['id', 'text', 'author_id', 'lang', 'edit_history_tweet_ids', 'attachments'],
      users: ['id', 'username', 'name'],
      media: ['media_key', 'type', 'url'],
    });
  });

  it.each([
    'post.fields=lang',
    'tweet.fields=note_post',
    'tweet.fields=lang,lang',
    'poll.fields=url',
  ])('refuses %s', async (query) => {
    const { status, errors } = await call(await start(), `${STREAM}?${query}`);
    expect([status, Object.keys(errors[0].parameters)]).toEqual([400, [query.split('=')[0]]]);
  });

  it('allows 50 attempts in a window', async () => {
    const x = await start({}, []);
    for (let i = 0; i < 50; i++) expect((await call(x, STREAM)).status).toBe(409);
    const { status, headers } = await call(x, STREAM);
    expect([status, headers['x-rate-limit-remaining']]).toEqual([429, '0']);
    expect(headers['x-rate-limit-reset'] * 1000).toBeGreaterThan(Date.now());
  });

  it('replays to the first connection only, and sends raw lines', async () => {
    const x = await start({ replay: Buffer.from('recorded\r\n') });
    const first = await connect(x);
    await x.fault({ kind: 'close' });
    await first.closed;
    const second = await connect(x);
    await x.sendLines(['raw']);
    await until(() => second.lines.length);
    expect([first.lines, second.lines]).toEqual([['recorded'], ['raw']]);
  });

  it('drops a slow reader, but makes a burst wait for it', async () => {
    const x = await start();
    (await connect(x, LONG_LINES)).response.pause();
    await x.post(20_000);
    const { connected, sent } = await x.stats();
    expect(connected).toBe(false);
    expect(sent).toBeLessThan(8000);

    const burst = x.burst(16_000);
    const stream = await connect(x, LONG_LINES);
    stream.response.pause();
    await until(async () => (await x.stats()).sent > sent);
    stream.response.resume();
    expect((await burst).sent).toBe(16_000);
    await until(() => stream.lines.length === 16_000);
  });

  it('stops at the monthly cap', async () => {
    const x = await start({ cap: 100 });
    await x.setUsage(90);
    const stream = await connect(x);
    await x.post(10);
    await stream.closed;
    expect((await call(x, STREAM)).title).toBe('UsageCapExceeded');
    const { data } = await call(x, '/2/usage/tweets');
    expect(data).toMatchObject({ project_usage: '100', project_cap: '100' });
  });
});

describe('faults', () => {
  it.each([
    ['reset', false, false],
    ['close', true, false],
    ['cut-line', false, true],
  ])('%s ends the connection', async (kind, complete, halfLine) => {
    const x = await start();
    const stream = await connect(x);
    expect(await x.fault({ kind })).toBe(true);
    await stream.closed;
    expect([stream.response.complete, stream.framer.flush().length > 0]).toEqual([
      complete,
      halfLine,
    ]);
    await until(async () => (await x.stats()).connections[0].closedAt);
    expect([(await x.stats()).sent, await x.fault({ kind })]).toEqual([0, false]);
  });

  it('holds the socket open and silent after a disconnect notice', async () => {
    const x = await start();
    const stream = await connect(x);
    await x.fault({ kind: 'disconnect', host: 'api.twitter.com' });
    await x.post(1);
    await until(() => stream.lines.length);
    expect(stream.lines).toEqual([expect.stringMatching(/twitter.com.*operational-disconnect/)]);
    expect((await x.stats()).sent).toBe(0);
    expect((await call(x, STREAM)).status).toBe(429);
  });

  it('counts a ghost connection until it is terminated', async () => {
    const x = await start();
    await x.fault({ kind: 'ghost', durationMs: 60_000 });
    expect((await call(x, STREAM)).connection_issue).toBe('TooManyConnections');
    const { data } = await call(x, '/2/connections/filtered_stream', { method: 'DELETE' });
    expect(data.successful_kills).toBe(1);
    expect((await connect(x)).response.statusCode).toBe(200);
  });

  it('meets new connections with a standing fault until it is cleared', async () => {
    const x = await start();
    await x.fault({ kind: 'hang-before-headers' });
    request(x);
    await until(async () => (await x.stats()).connections.length);
    await x.fault({ kind: 'close-after-200' });
    expect((await call(x, STREAM)).text).toBe('');
    await x.fault({ kind: 'refuse', error: 'html-503' });
    expect((await call(x, STREAM)).headers['content-type']).toBe('text/html');
    await x.fault({ kind: 'refuse', error: 'no-credits', endpoint: 'search' });
    expect((await call(x, '/2/tweets/search/recent?query=a')).status).toBe(402);
    await x.clearFaults();
    await connect(x);
    const { connections } = await x.stats();
    expect(connections.map(({ status }) => status)).toEqual([0, 200, 503, 200]);
    await expect(x.fault({ kind: 'meteor' })).rejects.toThrow(/kind/);
  });
});

describe('rules', () => {
  it('reports refused rules inside a 2xx', async () => {
    const x = await start();
    const values = ['good', '#fashion', 'has:media', 'nope:x', '(a', 'a'.repeat(1025)];
    const reply = await call(x, RULES, { body: { add: values.map((value) => ({ value })) } });
    expect(reply).toMatchObject({ status: 201, meta: { summary: { created: 1, not_created: 5 } } });
    expect(reply.errors[0].title).toBe('DuplicateRule');
  });

  it('lists in pages, counts and deletes, and a dry run changes nothing', async () => {
    const x = await start({}, [{ value: 'a' }, { value: 'b' }]);
    await call(x, `${RULES}?dry_run=true`, { body: { add: [{ value: 'c' }] } });
    await call(x, `${RULES}?dry_run=true`, { body: { delete: { values: ['a'] } } });
    const first = await call(x, `${RULES}?max_results=1`);
    const second = await call(
      x,
      `${RULES}?max_results=1&pagination_token=${first.meta.next_token}`,
    );
    expect([...first.data, ...second.data].map(({ value }) => value)).toEqual(['a', 'b']);
    expect(second.meta.next_token).toBeUndefined();
    await call(x, RULES, { body: { delete: { ids: [first.data[0].id] } } });
    expect((await call(x, `${RULES}/counts`)).data.project_rules_count).toBe('1');
    expect((await x.stats()).ruleWrites).toBe(1);
  });
});

describe('recent search', () => {
  const search = (x, query) => call(x, `/2/tweets/search/recent?${new URLSearchParams(query)}`);

  it('pages through just the searchable tweets, newest first, under the post names', async () => {
    const x = await start({ timeScale: 0.001 });
    await x.post(300);
    const { tweets } = await x.ledger();
    const endAt = Math.ceil((Date.now() + 1) / 1000) * 1000;
    await until(() => Date.now() > endAt + 10);
    const query = { query: '#fashion', max_results: 50, end_time: isoSeconds(endAt) };
    const pages = [
      await search(x, { ...query, 'post.fields': 'note_post', expansions: 'referenced_posts' }),
    ];
    while (pages.at(-1).meta.next_token) {
      pages.push(await search(x, { ...query, next_token: pages.at(-1).meta.next_token }));
    }
    const found = pages.flatMap((page) => page.data.map(({ id }) => id));
    expect(found.reverse()).toEqual(tweets.filter((tweet) => tweet.searchable).map(({ id }) => id));
    expect(pages.length).toBeGreaterThan(2);
    expect(pages[0].includes.posts.length).toBeGreaterThan(0);
    expect(pages.map(({ text }) => text).join()).not.toMatch(/"[a-z_]*tweet[a-z_]*"/);
    expect(await x.stats()).toMatchObject({ searches: pages.length, usage: found.length });
  });

  it.each([
    ['tweet.fields', 'lang'],
    ['expansions', 'referenced_tweets.id'],
    ['query', 'a'.repeat(513)],
    ['post.fields', 'author_id'],
    ['post.fields', 'referenced_posts'],
    ['user.fields', 'pinned_post_id'],
    ['query', 'bio:x'],
    ['max_results', '5'],
    ['start_time', '2020-01-01T00:00:00Z'],
    ['end_time', '2999-01-01T00:00:00Z'],
    ['next_token', 'x'],
  ])('refuses a bad %s', async (name, value) => {
    const { status, errors } = await search(await start(), { query: 'a', [name]: value });
    expect([status, Object.keys(errors[0].parameters)]).toEqual([400, [name]]);
  });
});

it('runs as a program that takes its flags from startSimulator', async () => {
  const x = await startSimulator({ token: 'other', rate: 200, backfill: true });
  onTestFinished(x.stop);
  await x.addRules([{ value: 'a' }]);
  const stream = await connect(x, '?backfill_minutes=1');
  await until(() => stream.lines.length);
  expect(JSON.parse(stream.lines[0]).matching_rules).toHaveLength(1);
});

it('runs one compliance job at a time, whose signed addresses take no token', async () => {
  const x = await start({ timeScale: 0.1 });
  const create = (body) => call(x, '/2/compliance/jobs', { body });
  expect((await create({ type: 'posts' })).status).toBe(400);
  const { data: job } = await create({ type: 'tweets' });
  expect((await create({ type: 'tweets' })).status).toBe(400);
  await x.deleteTweets(['2', '3'], 'protected');

  const plain = { 'content-type': 'text/plain' };
  const put = async (url, headers) =>
    (await fetch(url, { method: 'PUT', headers, body: '1\n2\n' })).status;
  expect(await put(job.upload_url, { ...plain, authorization: 'Bearer t' })).toBe(401);
  expect(await put(job.upload_url, { 'content-type': 'text/csv' })).toBe(403);
  expect(await put(`${job.upload_url}0`, plain)).toBe(403);
  expect((await fetch(job.download_url)).status).toBe(404);
  expect(await put(job.upload_url, plain)).toBe(200);
  await until(
    async () => (await call(x, `/2/compliance/jobs/${job.id}`)).data.status === 'complete',
  );
  const result = await (await fetch(job.download_url)).json();
  expect(result).toEqual({ id: '2', action: 'delete', reason: 'protected' });
});

// Makes format-1.tar.gz: a working folder that release 1.0.0 wrote, from synthetic tweets.
//
//   node tools/upgrade/make-fixture.js PATH
//
// PATH is a built checkout of commit a855652. This needs Redis 7.0 and GNU tar, and takes about a
// minute. The archive's facts.json holds what was posted, and what the release's commands showed.
/* global fetch */
import { Buffer } from 'node:buffer';
import { execFileSync, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import process from 'node:process';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { parse, stringify } from 'yaml';

if (!process.argv[2]) throw new Error('Give the path of a built checkout of a855652.');
const dist = resolve(process.argv[2], 'dist');
const here = import.meta.dirname;
const folder = mkdtempSync(join(tmpdir(), 'amba-fixture-'));
const children = [];
process.chdir(folder);
process.on('exit', () => {
  for (const child of children) child.kill();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

async function until(condition) {
  for (const giveUpAt = Date.now() + 40_000; Date.now() < giveUpAt; await sleep(100)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Waited in vain for ${condition}`);
}

/** Returns the function that stops the child. */
function keep(child) {
  children.push(child);
  const exited = once(child, 'exit');
  return (signal) => (child.kill(signal), exited);
}

/** A server that hangs up on everyone. */
async function listen() {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function freePort() {
  const server = await listen();
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const simulator = fork(join(dist, 'simulator.js'), ['--rate=0', '--time-scale=0.02']);
keep(simulator);
const [{ url }] = await once(simulator, 'message');
const [redisPort, monitorPort] = [await freePort(), await freePort()];
const env = {
  PATH: process.env.PATH,
  NODE_OPTIONS: `--import=${import.meta.resolve('./preload.js')}`,
  TWITTER_API_URL: url,
  TWITTER_BEARER_TOKEN: 'simulator',
  REDIS_URL: `redis://127.0.0.1:${redisPort}`,
  // Kafka is away throughout, so its output has an open incident and every line still to deliver.
  KAFKA_BROKERS: `127.0.0.1:${(await listen()).address().port}`,
  MONITOR_PORT: String(monitorPort),
  LOG_LEVEL: 'error',
};

async function control(action, body = {}) {
  const request = { method: 'POST', headers: { authorization: 'Bearer simulator' } };
  const reply = await fetch(`${url}/control/${action}`, { ...request, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}
const post = (count) => control('post', { count });
const send = (line) =>
  control('send', { base64: Buffer.concat([line, Buffer.from('\r\n')]).toString('base64') });

/** In the place, and with the storage settings, of the Redis that `up` starts. */
async function startRedis() {
  const dir = '.amba-twitter/redis';
  mkdirSync(dir, { recursive: true });
  const flags = `--bind 127.0.0.1 --port ${redisPort} --dir ${dir} --appendonly yes --rdbcompression no`;
  const child = spawn('redis-server', [...flags.split(' '), '--save', '']);
  const stop = keep(child);
  let log = '';
  child.stdout.on('data', (chunk) => (log += chunk));
  await until(() => log.includes('Ready to accept'));
  return stop;
}

const program = join(dist, 'amba-twitter.js');
function run(role, more) {
  const options = { env: { ...env, ...more }, stdio: 'inherit' };
  return keep(spawn(process.execPath, [program, 'run', role], options));
}
async function command(...args) {
  const child = spawn(process.execPath, [program, ...args, '--json'], { env });
  return Buffer.concat(await child.stdout.toArray()).toString();
}
const status = async () => JSON.parse(await command('status'));
const gaps = async () => JSON.parse(await command('gaps', 'list'));
const gapIs = (id, state) =>
  until(async () => (await gaps()).some((gap) => gap.id === id && gap.state === state));
const fetcherIs = (state, waitMs = -Infinity) =>
  until(async () =>
    (await status()).workers.find(
      (worker) => worker.state === state && (worker.retryAt ?? 0) - Date.now() > waitMs,
    ),
  );
const received = async () => (await status()).received.today;
const drained = () =>
  until(async () => (await status()).outputs.filter(({ backlog }) => !backlog).length === 3);
const incidents = () =>
  fetch(`http://127.0.0.1:${monitorPort}/status.json`).then(
    async (reply) => (await reply.json()).incidents,
    () => [],
  );
async function collect(count) {
  const before = await received();
  const ids = await post(count);
  await until(async () => (await received()) === before + count);
  return ids;
}

const settings = parse(readFileSync(join(here, 'settings.yaml'), 'utf8'));
const configure = (changes) =>
  writeFileSync('amba-twitter.yaml', stringify({ ...settings, ...changes }));
const quick = { rules: settings.rules.slice(0, 1), x: { ...settings.x, timeScale: 0.02 } };
const facts = { startedAt: Date.now() };

// Delivered tweets, and a dead letter of each kind.
writeFileSync(
  'own.mjs',
  `export default (tweet) => {
  if (tweet.text === 'unlucky') throw new Error('no luck');
  return tweet.id;
};\n`,
);
configure(quick);
let stopRedis = await startRedis();
let [stopParser, stopMonitor, stopFetcher] = [run('parser'), run('monitor'), run('fetcher')];
await fetcherIs('streaming');
await collect(5);
await send(Buffer.from('{"data":{"text":"cut \xff', 'latin1'));
facts.unlucky = '1900000000000000001';
const unlucky = { id: facts.unlucky, text: 'unlucky', author_id: '1', lang: 'en' };
const matching_rules = (await control('stats')).rules.map(({ id, tag }) => ({ id, tag }));
await send(Buffer.from(JSON.stringify({ data: unlucky, matching_rules })));
await until(async () => (await status()).deadLetters === 2);

// Gap 1 is filled, and its incident closes.
await control('fault', { kind: 'refuse', error: 'unauthorized' });
await control('fault', { kind: 'close' });
await fetcherIs('blocked');
await post(3);
await control('clear');
await gapIs(1, 'filled');
await collect(1);
await until(async () => (await incidents()).some(({ closedAt }) => closedAt));

// Gap 2 stops after its first page.
await Promise.all([stopFetcher(), stopMonitor()]);
await post(30);
configure({ ...quick, gaps: { ...settings.gaps, autoFillTweets: 10 } });
[stopMonitor, stopFetcher] = [run('monitor'), run('fetcher')];
await gapIs(2, 'partly filled');
const stored = execFileSync('redis-cli', ['-p', redisPort, 'HGET', 'amba:gaps', '2']);
facts.pageToken = JSON.parse(stored).search.remaining[0].nextToken;

// Gap 3 is left.
await Promise.all([stopFetcher(), stopMonitor()]);
configure({ ...quick, gaps: { autoFill: false }, budget: { daily: (await received()) + 2 } });
[stopMonitor, stopFetcher] = [run('monitor'), run('fetcher')];
await gapIs(3, 'lost');

// Gap 4 is a pause for the budget. No monitor sees it end, so only its cause keeps it unsearched.
await collect(2);
await until(async () => (await incidents()).some(({ key }) => key.includes('budget')));
facts.incidents = await incidents();
await Promise.all([stopFetcher(), stopMonitor()]);
configure(quick);
stopFetcher = run('fetcher');
await gapIs(4, 'waiting');

// A parser is killed in the middle of an append to each file. More tweets and a repeat queue up.
await drained();
await stopParser();
const files = ['out/table.csv', 'out/archive.jsonl.gz', 'out/own.txt'];
const before = files.map((file) => readFileSync(file));
const lines = gunzipSync(before[1]).toString().trimEnd().split('\n');
facts.delivered = lines.map((line) => JSON.parse(line).data.id);
facts.wholeBytes = Object.fromEntries(files.map((file, at) => [file, before[at].length]));
facts.taken = await collect(4);
stopParser = run('parser', { STALL_APPENDS: 'true' });
await until(() => files.every((file, at) => statSync(file).size > before[at].length));
const { pid } = await until(async () =>
  (await status()).workers.find(({ role }) => role === 'parser'),
);
const killed = stopParser('SIGKILL');
process.kill(pid, 'SIGKILL');
await killed;
await send(Buffer.from(lines[0]));
await sleep(500);
facts.waiting = await collect(3);

// The fetcher saves what Redis could not take.
await stopRedis();
facts.saved = await post(3);
await sleep(500);
await stopFetcher();
stopRedis = await startRedis();

// Server errors build up a long back-off. These fetchers look elsewhere for saved lines.
const elsewhere = { AMBA_DATA_DIR: 'elsewhere' };
await control('fault', { kind: 'refuse', error: 'html-503' });
const attempts = async () => (await control('stats')).connections.length;
const attemptsBefore = await attempts();
stopFetcher = run('fetcher', elsewhere);
await until(async () => (await attempts()) >= attemptsBefore + 6);
await fetcherIs('backing-off');
await stopFetcher();
configure({});
stopFetcher = run('fetcher', elsewhere);
facts.retryAt = (await fetcherIs('backing-off', 200_000)).retryAt;
await stopFetcher();

const spent = await received();
configure({ budget: { daily: spent, monthly: spent } });
stopFetcher = run('fetcher', elsewhere);
await fetcherIs('paused');
await stopFetcher();

facts.rules = (await control('stats')).rules.map(({ value, tag }) => ({ value, tag }));
facts.status = await status();
facts.gaps = await gaps();
facts.deadLetters = (await command('dead-letters', 'list')).trim().split('\n').map(JSON.parse);
await stopRedis();
facts.endedAt = Date.now();
writeFileSync('facts.json', JSON.stringify(facts, null, 2));
const contents = ['.amba-twitter', 'out', 'amba-twitter.yaml', 'own.mjs', 'facts.json'];
const anonymous = ['--owner=0', '--group=0', '--numeric-owner'];
execFileSync('tar', ['-czf', join(here, 'format-1.tar.gz'), ...anonymous, ...contents]);
process.exit();

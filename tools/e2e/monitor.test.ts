import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { listenOnLoopback } from '@amba/servers';
import { readTopic, sharedKafka, startSmtp, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { QUICK } from '../pipeline.ts';
import { forThisTest, scene, uniqueTopic } from './scene.ts';

async function watched(options = {}) {
  const smtp = forThisTest(await startSmtp());
  const variables = () => ({
    SMTP_URL: smtp.url,
    ALERT_EMAIL_TO: 'ops@example.org',
    ...options.variables,
  });
  const subjects = () => smtp.mails.map(({ subject }) => subject.replace('[amba-twitter] ', ''));
  const mail = (words) =>
    until(() => smtp.mails.find(({ subject }) => subject.includes(words)), { what: words });
  const staged = await scene({ ...options, variables });
  const up = async (...flags) => {
    staged.pipeline.start(['up', '--quiet', ...flags]);
    await staged.connected();
    await staged.pipeline.until(
      ({ healthy, workers }) => healthy && workers.every((w) => w.state !== 'starting'),
    );
  };
  return { ...staged, smtp, subjects, mail, up };
}

const pids = async (pipeline) =>
  Object.fromEntries((await pipeline.status()).workers.map(({ id, pid }) => [id, pid]));

/** Signals a worker, and checks that it alone comes back as another process. */
async function strike(pipeline, role, signal) {
  const before = await pids(pipeline);
  const { id, pid } = await pipeline.worker((worker) => worker.role === role);
  process.kill(pid, signal);
  const fresh = await pipeline.worker((w) => w.id === id && w.pid !== pid && w.heartbeatAt);
  expect(await pids(pipeline)).toEqual({ ...before, [id]: fresh.pid });
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  return id;
}

it(
  'replaces a frozen parser and then a frozen fetcher, each alone, mails, and loses nothing',
  { timeout: 120_000 },
  async () => {
    const { brokers } = await sharedKafka();
    const topic = uniqueTopic();
    const { pipeline, x, mail, up } = await watched({
      settings: { outputs: { events: { kafka: { topic } } }, gaps: { overlap: '10s' } },
      variables: { KAFKA_BROKERS: brokers },
    });
    await up('--parsers', '3');
    await x.setRate(50);
    for (const role of ['parser', 'fetcher']) {
      const id = await strike(pipeline, role, 'SIGSTOP');
      expect((await mail(`${id} failed`)).text).toMatch(/no heartbeat[^]*restarted/);
      await mail(`Recovered: ${id}`);
    }
    await x.setRate(0);
    const status = await pipeline.until(
      (now) => now.gaps[0]?.state === 'searched' && now.backlog === 0 && now,
    );
    const keys = new Set((await readTopic(brokers, topic)).map(({ key }) => key));
    const missing = (await x.ledger()).tweets.filter(({ id }) => !keys.has(id));
    const [{ startAt, endAt }] = status.gaps;
    const excused = ({ searchable, postedAt }) =>
      !searchable && postedAt > startAt - 1000 && postedAt <= endAt;
    expect(missing.filter((tweet) => !excused(tweet))).toEqual([]);
    expect(keys.size).toBe(status.received.today - status.outputs[0].repeats);
  },
);

it('replaces a parser that freezes, and tells a person when restarts do not help', async () => {
  const { pipeline, x, mail, up } = await watched({
    settings: {
      outputs: { own: { module: 'freeze.mjs', file: 'own.txt' } },
      monitor: { maxRestarts: 1, killAfter: '500ms' },
    },
  });
  writeFileSync(
    join(pipeline.folder, 'freeze.mjs'),
    'export default () => void process.kill(process.ppid, "SIGSTOP");',
  );
  await up();
  await x.post(1);
  expect((await mail('needs a person')).text).toContain('Restarts go on');
  expect(await pipeline.status()).toMatchObject({ healthy: false, backlog: 1 });
});

it('restarts a fetcher that hears only keep-alives, and alerts once', async () => {
  const { pipeline, x, mail, subjects, up } = await watched({
    settings: { monitor: { quietAfter: '1500ms' } },
  });
  await up();
  const { restarts } = await pipeline.until((now) => now.restarts.length === 2 && now);
  expect(restarts).toMatchObject([{ kind: 'quiet' }, { kind: 'quiet' }]);
  await x.setRate(20);
  await mail('Recovered');
  expect(subjects()).toEqual(['No tweets are arriving', 'Recovered: No tweets are arriving']);
});

it('raises the alarm when X accepts every connection and closes it at once', async () => {
  const { x, mail, up } = await watched({ settings: { monitor: { disconnectedAfter: '1s' } } });
  await up();
  await x.fault({ kind: 'close-after-200' });
  await x.fault({ kind: 'close' });
  await mail('No lasting connection');
});

it('gets an alert past one that the server refuses for good, and says that one is stuck', async () => {
  const taken = [];
  const hook = createServer(async (request, response) => {
    const { subject } = JSON.parse(await text(request));
    if (subject.includes('failed')) response.statusCode = 400;
    else taken.push(subject);
    response.end();
  });
  const ALERT_WEBHOOK_URL = `http://127.0.0.1:${await listenOnLoopback(hook)}/`;
  onTestFinished(() => once(hook.close(), 'close'));
  const { pipeline, up } = await watched({
    settings: { monitor: { disconnectedAfter: '1s' } },
    variables: { ALERT_WEBHOOK_URL },
  });
  await up();
  await strike(pipeline, 'parser', 'SIGKILL');
  await until(() => taken.includes('[amba-twitter] Alerts are not getting out'));
});

it('is itself replaced when it freezes or dies, and does not repeat an open alert', async () => {
  const { pipeline, x, client, mail, subjects, up } = await watched();
  await up();
  await x.fault({ kind: 'refuse', error: 'credits-depleted' });
  await x.fault({ kind: 'close' });
  expect((await mail('Collection has stopped')).text).toContain('Buy credits');
  // Struck between a mail's acceptance and its record, a monitor sends that mail again.
  await until(async () => (await client.hget('amba:documents', 'alerts')).includes('"unsent":[]'));
  await strike(pipeline, 'monitor', 'SIGSTOP');
  await strike(pipeline, 'monitor', 'SIGKILL');
  await x.clearFaults();
  await x.setRate(20);
  await mail('Recovered: Collection has stopped');
  expect(subjects().filter((subject) => subject.startsWith('Collection'))).toHaveLength(1);
  expect(await pipeline.worker(({ role }) => role === 'fetcher')).toMatchObject({ restarts: 0 });
});

it('acts once with two monitors, lets a replica be scaled away, and hands over', async () => {
  const { pipeline, x, mail, subjects } = await watched({ simulator: { rate: 20 } });
  for (const role of ['fetcher', 'parser']) await pipeline.run(role);
  const spare = await pipeline.run('parser');
  const leader = await pipeline.run('monitor');
  const standby = await pipeline.run('monitor');
  await pipeline.worker(({ id, state }) => id === standby.id && state === 'standby');
  await spare.stop();
  const id = await strike(pipeline, 'parser', 'SIGKILL');
  await mail(`${id} failed`);
  await x.setRate(0);
  await leader.stop();
  await x.setRate(20);
  await mail('Recovered');
  expect(subjects()).toEqual([`${id} failed`, `Recovered: ${id} failed`]);
});

it('alerts while Redis is down, retries while mail is down, and reports an emptied Redis', async () => {
  const calls = [];
  const hook = createServer(async (request, response) => {
    calls.push({ url: request.url, body: await text(request) });
    response.end();
  });
  const base = `http://127.0.0.1:${await listenOnLoopback(hook)}`;
  onTestFinished(() => once(hook.close(), 'close'));
  const { pipeline, x, redis, smtp, mail, up, arrived } = await watched({
    variables: { ALERT_WEBHOOK_URL: `${base}/alert`, ALERT_PING_URL: `${base}/ping` },
  });
  await up();
  await until(() => calls.some(({ url }) => url === '/ping'));
  await smtp.stop();
  await redis.kill();
  const { body } = await until(() => calls.find(({ url }) => url === '/alert'));
  expect(JSON.parse(body)).toMatchObject({ kind: 'opened', opened: [{ key: 'redis:down' }] });
  expect(JSON.parse((await pipeline.command('status', '--json')).stdout).healthy).toBe(false);
  await smtp.start();
  await mail('Redis is not answering');

  const held = await x.post(5);
  await redis.restart({ empty: true });
  await arrived(held);
  await mail('Redis has lost its data');
  const status = await pipeline.until((now) => now.healthy && now.gapCount > 0 && now);
  expect(status.gaps.at(-1).cause).toBe('Redis lost its data');
  expect(status.restarts).toEqual([]);
});

it('warns before Redis is full, says when it is, and drains by itself', async () => {
  const { pipeline, x, mail, written } = await watched({
    settings: {
      outputs: { ids: { module: 'late.mjs', file: 'ids.txt' } },
      monitor: { outageAfter: '1m' },
    },
    redis: { maxMemoryBytes: 8 * 2 ** 20 },
  });
  pipeline.start(['up', '--quiet']);
  await until(async () => (await x.stats()).connected);
  await x.post(1300);
  await mail('Redis is filling up');
  await x.post(1700);
  await mail('Redis is full');
  writeFileSync(join(pipeline.folder, 'late.mjs'), 'export default ({ id }) => id;');
  await pipeline.until(({ delivered }) => delivered === 3000);
  expect(new Set(written()).size).toBe(3000);
  expect(await pipeline.status()).toMatchObject({ gapCount: 0, restarts: [] });
});

it('answers the operator: status, health, restart and doctor', async () => {
  const { pipeline, client, mail, up } = await watched();
  expect((await pipeline.command('health', 'parser')).code).toBe(1);
  await up();
  expect((await pipeline.command('health', 'parser')).code).toBe(0);
  const status = await pipeline.command('status', '--json');
  expect([status.code, JSON.parse(status.stdout)]).toMatchObject([0, { backlog: 0, delivered: 0 }]);

  const before = await pids(pipeline);
  const { id } = await pipeline.worker(({ role }) => role === 'parser');
  const { stdout } = await pipeline.command('restart', 'parser');
  const after = await pids(pipeline);
  expect(stdout).toContain(`${id} restarted: pid ${after[id]}`);
  expect(after).toEqual({ ...before, [id]: after[id] });
  expect(after[id]).not.toBe(before[id]);
  expect((await pipeline.command('restart', 'nobody')).stderr).toContain(id);

  expect((await pipeline.command('doctor', '--send-test')).code).toBe(0);
  await mail('This is a test');
  await client.config('SET', 'maxmemory-policy', 'allkeys-lru');
  expect(await pipeline.command('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAIL Redis.*maxmemory-policy noeviction/),
  });

  // Valid in itself, but this "up" has started no Kafka.
  pipeline.configure({ ...QUICK, outputs: { events: { kafka: {} } } });
  expect(await pipeline.command('restart', 'parser')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('KAFKA_BROKERS is not set'),
  });

  writeFileSync(join(pipeline.folder, 'amba-twitter.yaml'), 'half: [');
  expect((await pipeline.command('restart', '--all')).code).toBe(1);
  await strike(pipeline, 'fetcher', 'SIGKILL');
});

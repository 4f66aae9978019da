import { spawn } from 'node:child_process';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '@amba/common';
import { freePort } from '@amba/servers';
import { startProxy, startSmtp, tempDir, testRedis, until } from '@amba/testing';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { forThisTest, scene } from './scene.ts';

function clientOf(port) {
  const client = new Redis(port, '127.0.0.1').on('error', () => undefined);
  onTestFinished(() => client.disconnect());
  return client;
}

async function replicaOf(primary) {
  const extraArgs = ['--replicaof', '127.0.0.1', `${primary.port}`];
  await clientOf(primary.port).config('SET', 'repl-diskless-sync-delay', '0');
  const replica = forThisTest(await testRedis({ extraArgs }));
  const client = clientOf(replica.port);
  await until(async () => (await client.info('replication')).includes('master_link_status:up'));
  return replica;
}

async function runAll({ pipeline, connected }) {
  const running = pipeline.start(['up', '--quiet']);
  await connected();
  await pipeline.until(({ healthy }) => healthy);
  return running;
}

const incidents = async (client) => {
  const { open, closed } = JSON.parse(await client.hget('amba:documents', 'alerts')).incidents;
  return [...open, ...closed].map(({ key }) => key);
};

it('follows a failover by itself, though the old primary stays up and answers READONLY', async () => {
  let port;
  const stage = await scene({
    async variables({ redis }) {
      port = redis.port;
      return { REDIS_URL: `redis://127.0.0.1:${forThisTest(await startProxy(() => port)).port}` };
    },
  });
  const { pipeline, x, redis, client, arrived, written } = stage;
  const replica = await replicaOf(redis);
  await runAll(stage);
  const before = await x.post(20);
  await arrived(before);

  port = replica.port;
  await client.call('FAILOVER');
  await until(async () => (await client.role())[0] === 'slave');
  const after = await x.post(20);
  await until(() => written().length >= 40);
  expect(written().sort()).toEqual([...before, ...after].sort());
  const { workers } = JSON.parse((await pipeline.command('status', '--json')).stdout);
  expect(workers.map(({ restarts }) => restarts)).toEqual([0, 0, 0]);
  expect((await pipeline.command('restart', '--all')).code).toBe(0);
});

it('finds the primary through the sentinels, before and after it dies', async () => {
  const [dead, port] = [await freePort(), await freePort()];
  const stage = await scene({
    variables: () => ({
      REDIS_URL: 'redis://Tweets/0',
      REDIS_SENTINELS: `127.0.0.1:${dead},127.0.0.1:${port}`,
      REDIS_SENTINEL_PASSWORD: 'sentinel-secret',
    }),
  });
  const { pipeline, x, redis, client, written, connected } = stage;
  await replicaOf(redis);
  const file = join(tempDir(), 'sentinel.conf');
  const watching = ['down-after-milliseconds Tweets 1000', 'failover-timeout Tweets 3000'];
  const lines = [`monitor Tweets 127.0.0.1 ${redis.port} 1`, ...watching].map(
    (line) => `sentinel ${line}`,
  );
  writeFileSync(
    file,
    [`port ${port}`, 'bind 127.0.0.1', 'requirepass sentinel-secret', ...lines, ''].join('\n'),
  );
  const sentinel = spawn('redis-server', [file, '--sentinel'], { stdio: 'ignore' });
  onTestFinished(() => void sentinel.kill('SIGKILL'));

  pipeline.start(['up', '--quiet']);
  await connected();
  const before = await x.post(20);
  await until(async () => written().length === 20 && (await client.xlen('amba:lines')) === 0);
  await client.multi().set('mark', 1).exec();
  await client.wait(1, 5000);
  await redis.kill();
  const after = await x.post(20);
  await until(() => written().length >= 40);
  expect(written().sort()).toEqual([...before, ...after].sort());
  await until(async () => (await pipeline.command('status')).code === 0);
  expect(pipeline.output).not.toContain('sentinel-secret');
});

it('blames Redis and restarts nobody when Redis hangs', async () => {
  const stage = await scene({
    settings: { monitor: { outageAfter: '30s' } },
    simulator: { rate: 20 },
  });
  const { pipeline, x, redis, client, arrived } = stage;
  await runAll(stage);
  process.kill(redis.pid, 'SIGSTOP');
  // The fault itself: longer than a worker may be silent or without progress.
  await sleep(7000);
  process.kill(redis.pid, 'SIGCONT');
  await until(async () => (await incidents(client)).length > 0);
  await arrived(await x.post(5));
  const looks = Number(await client.hget('amba:totals', 'looks'));
  await until(async () => (await client.hget('amba:totals', 'looks')) > looks + 10);
  expect(await incidents(client)).toEqual(['redis:pause']);
  await x.setRate(0);
  const { sent } = await x.stats();
  const status = await pipeline.until((now) => now.delivered === sent && now);
  expect(status).toMatchObject({ restarts: [], gapCount: 0, received: { today: sent } });
});

it.each([
  ['under running workers', 'gone back to an earlier state'],
  ['while the workers are stopped', 'gone back to an earlier state'],
  ['together with the data folder', 'restored or copied'],
])('reports a backup of Redis that is restored %s, and corrects the budget', async (how, title) => {
  const smtp = forThisTest(await startSmtp());
  const stage = await scene({
    settings: { gaps: { autoFill: false } },
    variables: () => ({ SMTP_URL: smtp.url, ALERT_EMAIL_TO: 'ops@example.org' }),
  });
  const { pipeline, x, redis, client, arrived } = stage;
  const [, redisFolder] = await client.config('GET', 'dir');
  const folders = [
    redisFolder,
    ...(how.includes('folder') ? [join(pipeline.folder, '.amba-twitter')] : []),
  ];
  const copies = folders.map(() => tempDir());
  const copy = (from, to) => {
    rmSync(to, { recursive: true });
    cpSync(from, to, { recursive: true, preserveTimestamps: true });
  };

  let up = await runAll(stage);
  await pipeline.until(({ usage }) => usage);
  await arrived(await x.post(30));
  await up.stop();
  const copiedAt = performance.now();
  folders.forEach((folder, index) => copy(folder, copies[index]));
  up = await runAll(stage);
  await arrived(await x.post(200));
  await until(() => performance.now() - copiedAt > 6000);

  if (!how.includes('running')) await up.stop();
  await redis.stop();
  folders.forEach((folder, index) => copy(copies[index], folder));
  await redis.restart();
  if (!how.includes('running')) await runAll(stage);
  await until(() => smtp.mails.some(({ text }) => text.includes(title)));
  await until(() => pipeline.output.includes('corrected the budget'));
  const { received, gaps } = await pipeline.until((status) => status.gapCount > 0 && status);
  expect(received).toEqual({ today: 230, thisMonth: 230 });
  expect(gaps[0].endAt - gaps[0].startAt).toBeGreaterThan(5000);
});

it('moves the stream to the spare when the active fetcher is cut off from Redis alone', async () => {
  const { pipeline, x, redis, connected, arrived, written } = await scene();
  const link = forThisTest(await startProxy(redis.port));
  const first = await pipeline.run('fetcher', { REDIS_URL: `redis://127.0.0.1:${link.port}` });
  await connected();
  const spare = await pipeline.run('fetcher');
  await pipeline.run('parser');
  link.blackHole();
  const held = await x.post(10);
  await pipeline.worker(({ id, state }) => id === spare.id && state === 'streaming');
  const moved = await x.post(10);
  await arrived(moved);
  // One refusal shows the spare that the old stream is still open.
  const statuses = (await x.stats()).connections.map(({ status }) => status);
  expect(statuses.slice(0, 3)).toEqual([200, 429, 200]);

  link.heal();
  await arrived(held);
  await pipeline.worker(({ id, state }) => id === first.id && state === 'standby');
  expect(written().sort()).toEqual([...held, ...moved].sort());
});

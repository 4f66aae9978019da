import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { selfSigned, startSimulator, tempDir, testRedis, until } from '@amba/testing';
import { freePort } from '@amba/servers';
import { expect, it } from 'vitest';
import { Pipeline } from '../pipeline.ts';
import { forThisTest, scene } from './scene.ts';

function descendants(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const below = (parent) =>
    pairs.flatMap(([child, of]) => (of === parent ? [child, ...below(child)] : []));
  return below(pid);
}

const alive = (pids) => {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  return rows.filter((row) => pids.includes(Number.parseInt(row)) && !row.includes('Z'));
};

it(
  'runs the demo on servers of its own, and leaves nothing after Ctrl-C',
  { timeout: 120_000 },
  async () => {
    const { pipeline, client, x } = await scene();
    const demo = pipeline.start(['demo']);
    await until(() => pipeline.output.includes('[publishers]'), { timeoutMs: 90_000 });
    expect(pipeline.output).toContain('the tweets are synthetic');
    expect((await pipeline.command('status', '--demo')).stdout).toMatch(/fetcher-\w+.*streaming/);
    const family = descendants(demo.child.pid);
    expect(family.length).toBeGreaterThanOrEqual(7);
    expect(await demo.stop('SIGINT')).toBe(0);
    await until(() => alive(family).length === 0, { timeoutMs: 2000 });
    expect([await client.dbsize(), (await x.stats()).connections]).toEqual([0, []]);
  },
);

it('tracks #fashion into a file with one command and no Java, across a crash of everything', async () => {
  const x = forThisTest(await startSimulator());
  const programs = tempDir();
  for (const name of ['redis-server', 'sleep']) {
    const path = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
    writeFileSync(join(programs, name), `#!/bin/sh\nexec ${path} "$@"\n`, { mode: 0o755 });
  }
  const variables = { TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token, PATH: programs };
  const pipeline = forThisTest(new Pipeline(variables, {}, 'redis://unused'));
  rmSync(join(pipeline.folder, 'amba-twitter.yaml'));
  const lines = () =>
    readFileSync(join(pipeline.folder, 'fashion.txt'), 'utf8').split('\n').slice(0, -1);
  const command = [
    'up',
    '--track',
    '#fashion',
    '--fields',
    'created_at,text',
    '--file',
    'fashion.txt',
  ];

  const first = pipeline.start(command);
  await until(async () => (await x.stats()).connected);
  await x.post(300);
  await until(
    async () => JSON.parse((await pipeline.command('status', '--json')).stdout).delivered === 300,
  );
  expect(lines().filter((line) => !/^\d{4}-\d\d-\d\dT[\d:.]+Z\|[^|]+$/.test(line))).toEqual([]);
  await until(() => pipeline.output.includes('[track]'));

  const family = descendants(first.child.pid);
  await first.stop('SIGKILL');
  await until(() => alive(family).length === 0);
  pipeline.start(command);
  await until(async () => (await x.stats()).connected);
  await x.post(1);
  await until(
    async () => JSON.parse((await pipeline.command('status', '--json')).stdout).delivered === 301,
  );
  expect(lines()).toHaveLength(301);
});

it('talks to Redis over TLS with a password, and checks its certificate', async () => {
  const { key, cert } = selfSigned();
  const port = await freePort();
  const tls = `--tls-port ${port} --tls-auth-clients no --requirepass p@ssword`.split(' ');
  forThisTest(
    await testRedis({ extraArgs: [...tls, '--tls-key-file', key, '--tls-cert-file', cert] }),
  );
  const status = async (more) => {
    const pipeline = forThisTest(
      new Pipeline({ REDIS_URL: `rediss://:p%40ssword@127.0.0.1:${port}`, ...more }, {}),
    );
    return (await pipeline.command('status')).stdout;
  };
  expect(await status({ REDIS_TLS_CA_FILE: cert })).toContain('No fetcher is running');
  expect(await status()).toContain('self-signed certificate');
});

it.each([
  [['run', 'parser'], 'KAFKA_BROKERS is not set'],
  [['run', 'monitor'], 'REDIS_URL is not set'],
  [['up'], 'TWITTER_BEARER_TOKEN is not set'],
  [['demo', '--fields', 'id'], 'needs --file'],
  [['demo', '--file', 'a.txt', '--format', 'xml'], '--format'],
  [['demo', '--parsers', '0'], 'from 1 to 64'],
])('refuses %j at once, naming the cause', async (args, message) => {
  const pipeline = forThisTest(new Pipeline({}, {}, 'redis://unused'));
  expect(await pipeline.command(...args)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

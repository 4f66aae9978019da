import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { freePort, listenOnLoopback, startKafka, startRedis } from './index.ts';

const folder = () => mkdtempSync(join(tmpdir(), 'données $x '));
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

async function redisIn(dataDir, options = {}) {
  const server = await startRedis({ dataDir, ...options });
  const client = new Redis(server.url, { retryStrategy: null });
  onTestFinished(() => (client.disconnect(), server.stop()));
  return { ...server, client };
}

describe('Redis', () => {
  it('is durable, never evicts and listens on loopback alone', async () => {
    const dataDir = folder();
    const first = await redisIn(dataDir, { maxMemoryBytes: 50_000_000 });
    const expected = {
      appendonly: 'yes',
      appendfsync: 'always',
      save: '',
      bind: '127.0.0.1',
      maxmemory: '50000000',
      'maxmemory-policy': 'noeviction',
    };
    for (const [name, value] of Object.entries(expected)) {
      expect(await first.client.config('GET', name)).toEqual([name, value]);
    }
    await first.client.set('tweet', 'kept');
    await first.stop();
    expect(await (await redisIn(dataDir)).client.get('tweet')).toBe('kept');
  });

  it('takes the preferred port, or another when that is in use', async () => {
    const port = await freePort();
    expect((await redisIn(folder(), { port })).port).toBe(port);
    const other = createServer();
    onTestFinished(() => other.close());
    const taken = await listenOnLoopback(other);
    expect((await redisIn(folder(), { port: taken })).port).not.toBe(taken);
  });

  it('refuses a data folder in use, and leaves its server alone', async () => {
    const dataDir = folder();
    const { client } = await redisIn(dataDir);
    await expect(startRedis({ dataDir })).rejects.toThrow(`${dataDir} is in use`);
    expect(await client.ping()).toBe('PONG');
  });

  it('quotes the log of a failed start, and frees the folder', async () => {
    const dataDir = folder();
    await expect(startRedis({ dataDir, extraArgs: ['--no-such-setting', '1'] })).rejects.toThrow(
      /Redis could not start.*redis\.log.*no-such-setting/s,
    );
    expect(await (await redisIn(dataDir)).client.ping()).toBe('PONG');
  });

  it('stops when frozen', async () => {
    const server = await redisIn(folder());
    process.kill(server.pid, 'SIGSTOP');
    await server.stop();
    expect(readFileSync(server.logFile, 'utf8')).toContain('ready to exit');
  });

  it("survives its owner's Ctrl-C, but not its owner", async () => {
    const [home, dataDir] = [folder(), folder()];
    symlinkSync(resolve('node_modules'), join(home, 'node_modules'));
    copyFileSync(join(import.meta.dirname, 'repair-redis.sh'), join(home, 'repair-redis.sh'));
    const contents = `import { startRedis } from './redis.ts';
      process.on('SIGINT', () => console.log('interrupted'));
      console.log((await startRedis({ dataDir: process.argv[2] })).url);`;
    const outfile = join(home, 'owner.mjs');
    buildSync({
      stdin: { contents, resolveDir: import.meta.dirname },
      outfile,
      bundle: true,
      format: 'esm',
      platform: 'node',
      external: ['fs-native-extensions'],
    });
    const owner = spawn(process.execPath, [outfile, dataDir], { detached: true });
    onTestFinished(() => owner.kill('SIGKILL'));
    const url = String(await once(owner.stdout, 'data')).trim();

    process.kill(-owner.pid, 'SIGINT');
    await once(owner.stdout, 'data');
    const orphan = new Redis(url, { retryStrategy: null });
    await orphan.set('tweet', 'kept');

    owner.kill('SIGKILL');
    await once(owner, 'exit');
    const next = await redisIn(dataDir);
    expect(await next.client.get('tweet')).toBe('kept');
    expect(readFileSync(`${next.logFile}.previous`, 'utf8')).toContain('ready to exit');
  });
});

describe('Kafka', () => {
  it('frees its folder when the start is cancelled, and keeps messages through a crash', async () => {
    const dataDir = folder();
    const cancel = new AbortController();
    const cancelled = startKafka({ dataDir, signal: cancel.signal });
    await eventually(() => expect(existsSync(join(dataDir, 'kafka.log'))).toBe(true));
    cancel.abort();
    await expect(cancelled).rejects.toMatchObject({ name: 'AbortError' });

    const kcat = ({ brokers }, args, input) =>
      String(execFileSync('kcat', ['-b', brokers, '-t', 'kept', ...args], { input }));
    const first = await startKafka({ dataDir });
    onTestFinished(first.stop);
    kcat(first, ['-P'], 'tweet');
    process.kill(first.pid, 'SIGKILL');
    await first.exited;

    const second = await startKafka({ dataDir });
    onTestFinished(second.stop);
    expect(kcat(second, ['-C', '-e', '-q'])).toBe('tweet\n');
  }, 120_000);
});

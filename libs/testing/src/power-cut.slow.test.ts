import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readTopic, testKafka, testRedis, until } from './index.ts';

const TWEET = 'x'.repeat(3000);

/** Writes until the power goes, and returns how many acknowledged writes are missing afterwards. */
async function lostByRedis(extraArgs, lostWrites) {
  const redis = await testRedis({ extraArgs, powerCuts: true });
  onTestFinished(redis.kill);
  const acknowledged = [];
  for (let round = 1; round <= 3; round++) {
    const client = new Redis(redis.url, { retryStrategy: null }).on('error', () => undefined);
    const write = async () => {
      for (;;) acknowledged.push(await client.xadd('lines', '*', 'line', TWEET));
    };
    const writing = Promise.allSettled([write(), write()]);
    if (round === 2) await client.bgrewriteaof();
    await until(() => acknowledged.length > 200 * round);
    await redis.powerCut(lostWrites);
    await writing;
    await redis.restart();
  }
  const client = new Redis(redis.url);
  onTestFinished(() => client.disconnect());
  const kept = new Set((await client.xrange('lines', '-', '+')).map(([id]) => id));
  return acknowledged.filter((id) => !kept.has(id)).length;
}

/** kcat exits with 0 only when the broker has acknowledged every line. */
async function lostByKafka(properties, cuts, version = undefined) {
  const small = { 'log.segment.bytes': 1024 * 1024, 'num.partitions': 3 };
  const kafka = await testKafka({ ...small, ...properties }, { powerCuts: true, version });
  onTestFinished(kafka.kill);
  const acknowledged = [];
  for (const lostWrites of cuts) {
    const lines = Array.from({ length: 1500 }, (_, n) => `${acknowledged.length + n} ${TWEET}`);
    const kcat = spawn('kcat', ['-P', '-b', kafka.brokers, '-t', 't', '-X', 'batch.size=50000']);
    kcat.stdin.end(lines.join('\n'));
    expect(await once(kcat, 'exit')).toEqual([0, null]);
    acknowledged.push(...lines);
    await kafka.powerCut(lostWrites);
    await kafka.restart();
  }
  const kept = new Set((await readTopic(kafka.brokers, 't')).map(({ value }) => value));
  return acknowledged.filter((line) => !kept.has(line)).length;
}

describe('Redis', () => {
  it.each(['dropped', 'zeros'])('keeps what it acknowledged (unsynced bytes: %s)', async (lost) => {
    expect(await lostByRedis([], lost)).toBe(0);
  });

  it('would not, if it synced once a second', async () => {
    expect(await lostByRedis(['--appendfsync', 'everysec'], 'dropped')).toBeGreaterThan(0);
  });
});

describe('Kafka', { timeout: 300_000 }, () => {
  it.each(['4.4.0', '3.9.1'])('%s keeps what it acknowledged', async (version) => {
    expect(await lostByKafka({}, ['dropped', 'zeros'], version)).toBe(0);
  });

  it('would not, if it flushed once a second', async () => {
    const everySecond = {
      'log.flush.interval.messages': Number.MAX_SAFE_INTEGER,
      'log.flush.interval.ms': 1000,
      'log.flush.scheduler.interval.ms': 1000,
    };
    expect(await lostByKafka(everySecond, ['dropped'])).toBeGreaterThan(0);
  });
});

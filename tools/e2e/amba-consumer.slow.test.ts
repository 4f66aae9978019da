import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startSimulator, tempDir, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { Pipeline, QUICK } from '../pipeline.ts';
import { forThisTest } from './scene.ts';

const TOPIC = 'events_unlinked-discusses';

/** It needs python3 with pip. Returns the lines that the consumer has printed so far. */
function consumeAsAmba(brokers) {
  const packages = tempDir();
  const wanted = ['kafka-python==2.0.2', 'six==1.16.0'];
  execFileSync('python3', ['-m', 'pip', 'install', '-q', '--target', packages, ...wanted]);
  // The copy of six inside kafka-python does not load on Python 3.12 and later.
  const start = `import runpy, six, sys
sys.modules['kafka.vendor.six.moves'] = six.moves
runpy.run_path(sys.argv.pop(1))`;
  const script = join(import.meta.dirname, 'amba-consumer.py');
  const consumer = spawn('python3', ['-c', start, script, brokers, TOPIC], {
    env: { ...process.env, PYTHONPATH: packages, PYTHONIOENCODING: 'utf8' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => consumer.kill('SIGKILL'));
  const lines = [];
  createInterface({ input: consumer.stdout }).on('line', (line) => lines.push(line));
  return lines;
}

it("delivers to Amba's consumers with KAFKA_VERSION=3.9.1", { timeout: 600_000 }, async () => {
  const x = forThisTest(await startSimulator({ keepAliveMs: 200, timeScale: QUICK.x.timeScale }));
  const variables = { TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token };
  const settings = { x: QUICK.x, rules: [{ preset: 'publishers' }] };
  const pipeline = forThisTest(new Pipeline(variables, settings, 'redis://unused.invalid'));
  const status = async () => JSON.parse((await pipeline.command('status', '--json')).stdout);
  const patience = { timeoutMs: 240_000 };
  const up = pipeline.start(['up', '--quiet'], { KAFKA_VERSION: '3.9.1' });
  await until(async () => (await x.stats()).connected, patience);
  // The first tweet makes the topic.
  await x.post(1);
  await until(async () => (await status()).delivered === 1, patience);

  const { brokers } = JSON.parse(readFileSync(join(pipeline.folder, '.amba-twitter/up.json')));
  const lines = consumeAsAmba(brokers);
  await until(() => lines[0] === 'ready', patience);
  const ids = await x.post(300);
  await until(() => lines.length > ids.length, patience);
  // A new parser is a new producer.
  await pipeline.command('restart', 'parser');
  ids.push(...(await x.post(300)));
  await until(() => lines.length > ids.length, patience);
  expect(
    lines
      .slice(1)
      .map((line) => JSON.parse(line).subj_id)
      .sort(),
  ).toEqual(ids);

  await up.stop();
  const { code, stderr } = await pipeline.command('up');
  expect(code).toBe(1);
  expect(stderr).toContain('holds the data of Kafka 3.9.1, and Kafka 4.4.0 is asked for');
});

import { connect, createServer } from 'node:net';
import { sleep } from '@amba/common';
import { listenOnLoopback } from '@amba/servers';
import { advertising, readTopic, sharedKafka, testKafka, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { idFile, scene, uniqueTopic } from './scene.ts';

const options = { timeout: 300_000 };

/** Adds entries of ten tweets each, and remembers their ids. */
function feeder(client) {
  const ids = [];
  async function feed() {
    const line = () =>
      JSON.stringify({ data: { id: String(ids.push(`${ids.length + 1}`)), text: 'a' } });
    const lines = Array.from({ length: 10 }, line).join('\n');
    await client
      .multi()
      .xadd('amba:lines', '*', 'lines', lines)
      .hincrby('amba:totals', 'lines', 10)
      .exec();
  }
  return { ids, feed };
}

it(
  'repeats nothing when parsers are killed or frozen with an intent in Redis',
  options,
  async () => {
    const [{ brokers }, topic] = [await sharedKafka(), uniqueTopic()];
    const { pipeline, client, written } = await scene({
      settings: { outputs: { ids: idFile('ids'), events: { kafka: { topic } } } },
      variables: () => ({ KAFKA_BROKERS: brokers }),
    });
    const { ids, feed } = feeder(client);
    const parsers = [await pipeline.run('parser'), await pipeline.run('parser')];

    /** Freezes the parser at a moment when it has an intent for the output, and gives its pid. */
    async function freezeInBatch({ id }, output) {
      const { pid } = await pipeline.worker(
        (worker) => worker.id === id && worker.well && worker.state !== 'starting',
      );
      const hasIntent = async () => {
        const firsts = await client.hkeys(`amba:intents:${output}`);
        const pending = await client.xpending('amba:lines', output, '-', '+', 1000, id);
        return pending.some(([entry]) => firsts.includes(entry));
      };
      await until(async () => {
        for (let entries = 0; entries < 4; entries++) await feed();
        await sleep(Math.random() * 4);
        process.kill(pid, 'SIGSTOP');
        return (await hasIntent()) || void process.kill(pid, 'SIGCONT');
      });
      return pid;
    }

    for (const output of ['ids', 'events']) {
      for (const [signal, late] of [
        ['SIGKILL', false],
        ['SIGKILL', true],
        ['SIGCONT', true],
      ]) {
        const [victim] = parsers.reverse();
        const pid = await freezeInBatch(victim, output);
        try {
          if (!late) continue;
          const pending = () => client.xpending('amba:lines', output, '-', '+', 1, victim.id);
          await until(async () => (await pending()).length === 0);
          await feed();
          await until(() => written().includes(ids.at(-1)));
        } finally {
          process.kill(pid, signal);
          if (signal === 'SIGKILL')
            await pipeline.until(({ workers }) => workers.every((worker) => worker.pid !== pid));
        }
      }
    }
    const { outputs } = await pipeline.until((now) => now.backlog === 0 && now);
    expect(written().sort()).toEqual(ids.toSorted());
    expect((await readTopic(brokers, topic)).map(({ key }) => key).sort()).toEqual(ids.toSorted());
    expect(outputs).toMatchObject(
      Array(2).fill({ delivered: ids.length, delivery: 'exactly-once' }),
    );
  },
);

it.each([
  ['many answers that together outlast it', { timeout: '10s', delayMs: 1500 }],
  [
    'one answer that outlasts it, as a long kafka.timeout allows',
    { timeout: '60s', delayMs: 5000 },
  ],
])('no parser is restarted at noProgressAfter for %s', options, async (_, { timeout, delayMs }) => {
  let [kafka, slowMs] = [undefined, 0];
  const proxy = createServer((client) => {
    const broker = connect(kafka.port, '127.0.0.1');
    client.on('error', () => broker.destroy()).pipe(broker);
    broker.on('error', () => client.destroy());
    broker.on('data', (chunk) => setTimeout(() => client.write(chunk), slowMs));
  });
  const port = await listenOnLoopback(proxy);
  kafka = await testKafka(advertising(port));
  onTestFinished(() => (proxy.close(), kafka.kill()));
  const { pipeline, client } = await scene({
    settings: {
      outputs: { events: { kafka: {} } },
      kafka: { timeout },
      monitor: { noProgressAfter: '3s' },
    },
    variables: () => ({ KAFKA_BROKERS: `127.0.0.1:${port}` }),
  });
  const { feed } = feeder(client);
  await pipeline.run('monitor');
  // A quick start, where the point is a single slow answer.
  if (delayMs < 3000) slowMs = delayMs;
  await feed();
  await pipeline.run('parser');
  await pipeline.until(({ delivered, restarts }) => delivered === 10 || restarts.length, 90_000);
  slowMs = delayMs;
  await feed();
  const status = await pipeline.until(
    (now) => (now.delivered === 20 || now.restarts.length) && now,
    90_000,
  );
  expect(status.restarts).toEqual([]);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTopic, sharedKafka } from '@amba/testing';
import { expect, it } from 'vitest';
import { scene, uniqueTopic } from './scene.ts';

const range = (from, to) => Array.from({ length: to - from }, (_, n) => String(from + n));
const tweet = (id) => JSON.stringify({ data: { id, text: 'a' } });

it('carries on under new names, beside a parser with the old', { timeout: 180_000 }, async () => {
  const [{ brokers }, topic] = [await sharedKafka(), uniqueTopic()];
  const file = { module: 'own.mjs', file: 'out.txt' };
  const kafka = { fields: ['id'], kafka: { topic } };
  // It cannot write, so every entry stays in the stream.
  const blocked = { fields: ['id'], file: 'own.mjs/ids.txt' };
  const { pipeline, client, written, reconfigure } = await scene({
    settings: { outputs: { file, kafka, blocked } },
    variables: () => ({ KAFKA_BROKERS: brokers }),
  });
  const writeModule = (code) => writeFileSync(join(pipeline.folder, 'own.mjs'), code);
  async function deliver(ids) {
    for (const id of ids) {
      const adding = client.multi().xadd('amba:lines', '*', 'lines', tweet(id));
      await adding.hincrby('amba:totals', 'lines', 1).exec();
    }
    const isDone = ({ name, backlog }) => name === 'blocked' || backlog === 0;
    return pipeline.until((now) => now.outputs.length >= 3 && now.outputs.every(isDone) && now);
  }

  writeModule('export default ({ id }) => { if (id === "100") throw new Error("no"); return id };');
  const old = await pipeline.run('parser');
  await deliver(range(100, 110));

  writeModule('export default ({ id }) => id;');
  reconfigure({ outputs: { table: file, events: kafka, blocked } });
  await pipeline.run('parser');
  await pipeline.until(({ outputs }) => outputs.some(({ name }) => name === 'table'));
  await deliver(range(105, 130));
  await old.stop();
  expect(written('out').sort()).toEqual(range(101, 130));
  const letters = async (...args) => (await pipeline.command('dead-letters', ...args)).stdout;
  expect(await letters('list', '--output', 'table')).toContain('for table');
  expect(await letters('replay')).toContain('Replayed: 1.');
  const { outputs, deadLetters } = await deliver(range(125, 140));

  expect(written('out').sort()).toEqual(range(100, 140));
  const messages = await readTopic(brokers, topic);
  expect(messages.map(({ value }) => value).sort()).toEqual(range(100, 140));
  expect(deadLetters).toBe(0);
  expect(outputs).toMatchObject([
    { name: 'blocked', state: 'failing' },
    { name: 'events', state: 'up', delivered: 40, repeats: 10 },
    { name: 'table', state: 'up', delivered: 40, repeats: 10 },
  ]);
});

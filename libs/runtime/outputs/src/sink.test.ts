import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outputSchema } from '@amba/config';
import { readTopic, sharedKafka, tempDir } from '@amba/testing';
import { createSink } from './index.ts';

const records = [
  { key: '1', value: 'één' },
  { key: '2', value: Buffer.from('two') },
];

async function deliver(output, brokers = '127.0.0.1:1') {
  const kafka = { brokers: [brokers], timeoutMs: 15_000 };
  const sink = await createSink(outputSchema.parse(output).sink, { kafka });
  await sink.maintain();
  expect(await sink.write(records)).toEqual([]);
  await sink.close();
  await expect(sink.write(records)).rejects.toThrow('closed');
}

test('a file output needs no Kafka', async () => {
  const file = join(tempDir(), 'fashion.txt');
  await deliver({ file });
  expect(readFileSync(file, 'utf8')).toBe('één\ntwo\n');
});

test('a Kafka output writes to its topic', async () => {
  const { brokers } = await sharedKafka();
  await deliver({ kafka: { topic: 'sink-contract', partitions: 1 } }, brokers);
  expect(await readTopic(brokers, 'sink-contract')).toMatchObject([
    { key: '1', value: 'één' },
    { key: '2', value: 'two' },
  ]);
});

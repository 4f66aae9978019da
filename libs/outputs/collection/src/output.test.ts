import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { tempDir, writeAll } from '@amba/testing';
import { line, rig } from './collection.fixture.ts';
import { collectionOutput } from './output.ts';
import { openDatabase } from './sqlite.ts';

async function open(path, timeoutMs = 15_000) {
  const output = await collectionOutput.open({ path }, { timeoutMs });
  onTestFinished(() => output.close());
  return output;
}

const write = (output, ...ids) =>
  writeAll(
    output,
    ids.map((id) => ({ key: `${id}`, value: line(id) })),
  );

test('writers that start together on no file store each tweet once', async () => {
  const path = join(tempDir(), 'c.sqlite');
  await Promise.all(
    [0, 1, 2].map(async (start) => {
      const output = await open(path);
      for (let id = start; id < 30; id += 2) await write(output, id, id + 1);
    }),
  );
  expect((await rig(path)).ids()).toEqual([...Array(31).keys()]);
});

test("another writer's lock is an outage that leaves this thread free", async () => {
  const { path, ids } = await rig();
  const output = await open(path, 4500);
  // On a busy machine the thread can take longer than that to start.
  await expect.poll(() => write(output, 1), { timeout: 30_000 }).toEqual([]);
  const holder = await openDatabase(path);
  holder.exec('BEGIN IMMEDIATE');
  await expect(write(output, 2)).rejects.toThrow('has held the write lock');
  // This thread lets go while the write waits.
  setTimeout(() => holder.close(), 50);
  await write(output, 2);
  expect(ids()).toEqual([1, 2]);
});

test('a file that is moved away keeps its tweets, and a new one is begun', async () => {
  const path = join(tempDir(), 'c.sqlite');
  const output = await open(path);
  await write(output, 1);
  renameSync(path, `${path}.old`);
  await write(output, 2);
  expect([(await rig(`${path}.old`)).ids(), (await rig(path)).ids()]).toEqual([[1], [2]]);
});

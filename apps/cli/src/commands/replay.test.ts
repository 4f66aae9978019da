import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Collection, storeLines } from '@amba/collection';
import { distPath, tempDir } from '@amba/testing';

/** Replays one tweet for each of the rules, which are [tag, value, whether it is in force]. */
async function replayed(rules, settings) {
  const cwd = tempDir();
  const collection = await Collection.open(join(cwd, 'c.sqlite'), { create: true });
  for (const [at, [tag, value, inForce]] of rules.entries()) {
    const [id, time] = [`${at + 1}`, '2020-01-01T00:00:00.000Z'];
    const row = ['x', id, tag, value, time, inForce ? null : time];
    collection.run('INSERT INTO rules VALUES (?, ?, ?, ?, ?, ?)', ...row);
    const message = { data: { id, text: '' }, matching_rules: [{ id, tag: tag || undefined }] };
    const line = Buffer.from(JSON.stringify(message));
    await storeLines(collection, [{ line, origin: 'live', receivedAt: 0, queuedAt: 0 }]);
  }
  collection.close();
  writeFileSync(join(cwd, 'amba-twitter.yaml'), JSON.stringify(settings));
  const words = [distPath('amba-twitter'), 'replay', 'out', '--collection', 'c.sqlite'];
  const { status, stderr } = spawnSync(process.execPath, words, { cwd, env: {}, encoding: 'utf8' });
  expect(status, stderr).toBe(0);
  return readFileSync(join(cwd, 'out.txt'), 'utf8').trim().split('\n');
}

test('brings the tweets that the same rule collected under an earlier tag, or under none', async () => {
  const rules = [
    ['storm', 'rain', false],
    ['weather', '(rain)', true],
    ['cats', 'cat', true],
    ['', 'rain', false],
    ['weather', 'snow', false],
  ];
  const settings = {
    rules: [{ tag: 'weather', raw: 'rain' }],
    outputs: { out: { tags: ['weather'], format: 'ids', file: 'out.txt' } },
  };
  expect(await replayed(rules, settings)).toEqual(['1', '2', '4', '5']);
});

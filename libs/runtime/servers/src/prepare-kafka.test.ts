import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { run, script } from './run.ts';

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'données $x '));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}
const prepare = (folder, version) => run('start', [...script('prepare-kafka'), folder, version]);

it("takes release 1.0.0's data for that of Kafka 4.4.0", async () => {
  const folder = folderWith({ 'meta.properties': '' });
  await expect(prepare(folder, '3.9.1')).rejects.toThrow('Set KAFKA_VERSION=4.4.0');
  await prepare(folder, '4.4.0');
});

it('binds a folder to a version only once Kafka has written to it', async () => {
  const folder = folderWith({});
  await prepare(folder, '4.4.0');
  await prepare(folder, '3.9.1');
  writeFileSync(join(folder, 'meta.properties'), '');
  await prepare(folder, '3.9.1');
  await expect(prepare(folder, '4.4.0')).rejects.toThrow('holds the data of Kafka 3.9.1');
});

it.each([
  ['\0\0', false],
  ['\0settings', true],
])('removes only a bootstrap file that a power cut has emptied (%j)', async (text, stays) => {
  const folder = folderWith({ 'meta.properties': '', 'bootstrap.checkpoint': text });
  await prepare(folder, '4.4.0');
  expect(readdirSync(folder).includes('bootstrap.checkpoint')).toBe(stays);
});

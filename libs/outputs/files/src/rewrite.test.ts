import { randomBytes } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { tempDir } from '@amba/testing';
import { withClosedFile } from './rewrite.ts';

function fileOf(bytes) {
  const folder = tempDir();
  writeFileSync(join(folder, 'a'), bytes, { mode: 0o640 });
  return { path: join(folder, 'a'), names: () => readdirSync(folder) };
}

test('a cut gzip file stays as it is', async () => {
  const cut = gzipSync(randomBytes(300_000)).subarray(0, -1000);
  const { path, names } = fileOf(cut);
  const copying = withClosedFile(path, (file) => file.replace(file.read()));
  await expect(copying).rejects.toThrow('unexpected end');
  expect([readFileSync(path).equals(cut), names()]).toEqual([true, ['a']]);
});

test('a file keeps its mode, and one that grows meanwhile is not replaced', async () => {
  const { path, names } = fileOf('1\n2\n');
  await withClosedFile(path, (file) => file.replace([Buffer.from('2\n')]));
  expect(statSync(path).mode & 0o777).toBe(0o640);
  function* whileItGrows() {
    yield Buffer.alloc(0);
    appendFileSync(path, '3\n');
  }
  const replacing = withClosedFile(path, (file) => file.replace(whileItGrows()));
  await expect(replacing).rejects.toThrow('changed it meanwhile');
  expect([readFileSync(path, 'utf8'), names()]).toEqual(['2\n3\n', ['a']]);
});

import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { startRedis } from './index.ts';
import { script } from './run.ts';

const command = (...words) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join('')}`;
const set = (key) => command('SET', key, `{"text":"${'tweet *3 '.repeat(20)}"}`);
const transaction = (key) => command('MULTI') + set(key) + set('files') + command('EXEC');
const WRITES = [set('a'), transaction('b'), set('c'), set('d'), transaction('e'), transaction('f')];
const WHOLE = WRITES.join('');
const zeros = (count) => '\0'.repeat(count);

/** A data folder with these append-only files, oldest first. */
function folderWith(...contents) {
  const folder = mkdtempSync(join(tmpdir(), 'données $x '));
  const names = contents.map((_, index) => `appendonly.aof.${index + 1}.incr.aof`);
  const files = names.map((name) => join(folder, 'appendonlydir', name));
  mkdirSync(join(folder, 'appendonlydir'));
  files.forEach((file, index) => writeFileSync(file, contents[index], 'latin1'));
  const manifest = names.map((name, index) => `file ${name} seq ${index + 1} type i\n`);
  writeFileSync(join(folder, 'appendonlydir/appendonly.aof.manifest'), manifest.join(''));
  return { folder, read: () => files.map((file) => readFileSync(file, 'latin1')) };
}

function repair(...contents) {
  const { folder, read } = folderWith(...contents);
  const [shell, path] = script('repair-redis');
  return { status: spawnSync(shell, [path, folder]).status, files: read() };
}

it('starts Redis on a file that ends in zeros, keeps a copy and says so', async () => {
  const torn = WHOLE + transaction('g').slice(0, 100) + zeros(4096);
  const { folder } = folderWith(torn);
  const reports = [];
  const server = await startRedis({ dataDir: folder, onRepair: (text) => reports.push(text) });
  const client = new Redis(server.url);
  onTestFinished(() => (client.disconnect(), server.stop()));

  expect((await client.keys('?')).sort().join('')).toBe('abcdef');
  const copy = join(folder, 'torn', readdirSync(join(folder, 'torn'))[0]);
  expect(readFileSync(copy, 'latin1')).toBe(torn);
  expect(reports).toEqual([expect.stringContaining(copy)]);
  expect(reports[0]).toContain('4196 bytes');
});

it('cuts off a last write that is torn anywhere, and nothing more', () => {
  const last = fc.constantFrom(set('g'), transaction('g'));
  const rest = fc.constantFrom('', zeros(1), zeros(5000), '\xff\xfe stale\r\n bytes \x01');
  const property = fc.property(last, fc.nat(), rest, (write, at, filling) => {
    const torn = write.slice(0, at % (write.length - 1)) + filling;
    expect(repair(WHOLE + torn)).toEqual({ status: 0, files: [WHOLE] });
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

it('cuts off a last write of which only the end reached the disk', () => {
  const torn = zeros(60) + transaction('g').slice(60);
  expect(repair(WHOLE + torn)).toEqual({ status: 0, files: [WHOLE] });
});

it.each([0, 1, 2, 3, 4])('changes nothing when writes follow damage in write %i', (index) => {
  const damaged = WRITES.with(index, zeros(30) + WRITES[index].slice(30)).join('');
  expect(repair(damaged)).toEqual({ status: 1, files: [damaged] });
});

it('refuses to start when a later file follows the damage, and names the place', async () => {
  const { folder, read } = folderWith(WHOLE + zeros(9), set('g'));
  await expect(startRedis({ dataDir: folder })).rejects.toThrow(
    `appendonly.aof.1.incr.aof is damaged at byte ${WHOLE.length}`,
  );
  expect(read()).toEqual([WHOLE + zeros(9), set('g')]);
});

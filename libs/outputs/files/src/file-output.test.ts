import * as fs from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { DAY } from '@amba/common';
import { tempDir, until, intend, writeAll } from '@amba/testing';
import { FileOutput } from './file-output.ts';

let folder;
beforeEach(() => void (folder = tempDir()));

const at = (name) => join(folder, name);
const records = (...values) => values.map((value) => ({ key: String(value), value }));

function open(name, { header, timeoutMs = 15_000, ...config } = {}) {
  const defaults = {
    path: at(name),
    pathAsWritten: name,
    gzip: name.endsWith('.gz'),
    rotateSize: 1e9,
  };
  const output = new FileOutput({ ...defaults, ...config }, { header, timeoutMs });
  onTestFinished(() => output.close());
  return output;
}

async function writeOnce(name, config, ...values) {
  const output = open(name, config);
  await writeAll(output, records(...values));
  await output.close();
}

const names = () =>
  fs
    .readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort();

function read(name) {
  const bytes = fs.readFileSync(at(name));
  return String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
}

/** Rotated files, oldest first, and then the live one. */
const contents = () => names().map(read);

function setClock(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: time });
  onTestFinished(() => vi.useRealTimers());
}

async function spyOnFiles(method) {
  const file = await openFile(import.meta.filename);
  await file.close();
  const spy = vi.spyOn(Object.getPrototypeOf(file), method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test.each(['new/folder/a.txt', 'a.txt.gz'])('%s is appended to across restarts', async (name) => {
  await writeOnce(name, {}, 'é', Buffer.from('b'));
  await writeOnce(name, {}, 'c');
  expect(read(name)).toBe('é\nb\nc\n');
});

test('replicas take a file each, and a freed one is used again', async () => {
  const [first, second] = [open('a.txt'), open('a.txt')];
  await first.maintain();
  await Promise.all([writeAll(first, records('1')), writeAll(second, records('2'))]);
  await first.close();
  await writeOnce('a.txt', {}, '3');
  expect([read('a.txt'), read('a.2.txt')]).toEqual(['1\n3\n', '2\n']);
});

test("a replica keeps out of another output's file that is named like its own", async () => {
  await writeOnce('a.2.txt', {}, 'other');
  await open('a.txt').maintain();
  await writeOnce('a.txt', {}, 'replica');
  expect([read('a.2.txt'), read('a.3.txt')]).toEqual(['other\n', 'replica\n']);
});

test('a record is not glued to a last line without a newline', async () => {
  fs.writeFileSync(at('a.txt'), 'notes');
  await writeOnce('a.txt', {}, 'a');
  expect(contents()).toEqual(['notes\na\n']);
});

test('a gzip file from elsewhere, which may be cut short, is set aside unchanged', async () => {
  const cut = gzipSync('old\n').subarray(0, -4);
  fs.writeFileSync(at('a.gz'), cut);
  await writeOnce('a.gz', {}, 'a');
  expect(fs.readFileSync(at(names()[0]))).toEqual(cut);
  expect(read('a.gz')).toBe('a\n');
});

test.each(['a.csv', 'a.csv.gz'])(
  '%s has one header, and other columns start a new file',
  async (name) => {
    await writeOnce(name, { header: 'id,text' }, '1,a');
    await writeOnce(name, { header: 'id,text' }, '2,b');
    await writeOnce(name, { header: 'id' }, '3');
    expect(contents()).toEqual(['id,text\n1,a\n2,b\n', 'id\n3\n']);
  },
);

test('a header is recognised as a spreadsheet saves it', async () => {
  fs.writeFileSync(at('a.csv'), '\ufeffid\r\n1\r\n');
  await writeOnce('a.csv', { header: 'id' }, '2');
  expect(contents()).toEqual(['\ufeffid\r\n1\r\n2\n']);
});

test.each([
  ['moved', () => fs.renameSync(at('a.csv'), at('moved'))],
  ['deleted', () => fs.rmSync(at('a.csv'))],
  ['emptied', () => fs.truncateSync(at('a.csv'))],
  ['deleted with its folder', () => fs.rmSync(folder, { recursive: true })],
])('a file that is %s is started again, and still held', async (_, interfere) => {
  const output = open('a.csv', { header: 'id' });
  await writeAll(output, records('1'));
  interfere();
  await writeAll(output, records('2'));
  await writeOnce('a.csv', { header: 'id' }, '3');
  expect([read('a.csv'), read('a.2.csv')]).toEqual(['id\n2\n', 'id\n3\n']);
});

test('rotation by size keeps records whole, and overwrites nothing within one millisecond', async () => {
  setClock(Date.parse('2026-11-05T09:30:00Z'));
  await writeOnce('a.txt', { rotateSize: 8 }, 'one', 'two', 'much too long', 'end');
  expect(names()).toEqual(['a.20261105T093000.000Z.txt', 'a.20261105T093000.001Z.txt', 'a.txt']);
  expect(contents()).toEqual(['one\ntwo\n', 'much too long\n', 'end\n']);
});

test('rotation by time happens at UTC midnight without a tweet, also for a replica that left', async () => {
  const output = open('a.txt', { rotateEvery: DAY });
  await writeAll(output, records('1'));
  await writeOnce('a.txt', {}, '2');
  const morning = new Date('2026-11-05T08:00:00Z');
  for (const name of names()) fs.utimesSync(at(name), morning, morning);
  setClock(Date.parse('2026-11-05T23:59:59Z'));
  await output.maintain();
  expect(names()).toEqual(['a.2.txt', 'a.txt']);
  setClock(Date.parse('2026-11-06T00:00:01Z'));
  await output.maintain();
  expect(names()).toEqual(['a.20261106T000001.000Z.2.txt', 'a.20261106T000001.000Z.txt']);
});

test("only a retention deletes, and only this output's old rotated files", async () => {
  setClock(Date.parse('2026-11-05T00:00:00Z'));
  const kept = ['a.20261104T120000.000Z.txt', 'a.txt', 'b.20200101T000000.000Z.txt'];
  const expired = ['a.20261103T000000.000Z.txt', 'a.20261103T000000.000Z.2.txt'];
  for (const name of [...kept, ...expired]) fs.writeFileSync(at(name), 'a\n');
  await open('a.txt').maintain();
  expect(names()).toHaveLength(5);
  await open('a.txt', { retention: DAY }).maintain();
  expect(names()).toEqual(kept);
});

test.each([
  ['a folder', () => fs.mkdirSync(at('a')), 'a'],
  ['below a file', () => fs.writeFileSync(at('a'), ''), 'a/b.txt'],
])('a path that is %s is named until it is mended', async (_, spoil, name) => {
  spoil();
  const output = open(name);
  await expect(output.maintain()).rejects.toThrow(`Cannot write to ${at(name)}`);
  fs.rmSync(at('a'), { recursive: true });
  await writeAll(output, records('a'));
  expect(read(name)).toBe('a\n');
});

test('a failed sync undoes its records, and the repeat writes them', async () => {
  const output = open('a.txt');
  await writeAll(output, records('one'));
  // Each append syncs the lock file and then the file.
  (await spyOnFiles('datasync')).mockResolvedValueOnce().mockRejectedValueOnce(new Error('EIO'));
  const batch = records('two');
  const intent = await intend(output, batch);
  await expect(output.write(intent, batch)).rejects.toThrow('EIO');
  expect(contents()).toEqual(['one\n']);
  await output.write(intent, batch);
  expect(contents()).toEqual(['one\ntwo\n']);
});

test('a write that was overdue but finished is not repeated', async () => {
  const output = open('a.txt', { timeoutMs: 100 });
  const batch = records('a');
  const intent = await until(() => intend(output, batch));
  let wake;
  (await spyOnFiles('datasync')).mockImplementationOnce(() => new Promise((done) => (wake = done)));
  await expect(output.write(intent, batch)).rejects.toThrow('the disk took over');
  (await until(() => wake))();
  expect(await until(() => output.write(intent, batch))).toMatchObject({ stored: ['a'] });
  expect(contents()).toEqual(['a\n']);
});

/** An intent that was written by an output which has since closed, as a successor reads it. */
async function writtenIntent(name, batch) {
  const output = open(name);
  const intent = await intend(output, batch);
  await output.write(intent, batch);
  await output.close();
  return structuredClone(intent);
}

test.each([
  ['rotated', () => writeOnce('a.txt', { rotateSize: 1 }, 'b', 'c')],
  ['deleted', () => fs.rmSync(at('a.txt'))],
  [
    'held by 12 more writers',
    async () => {
      for (let n = 0; n < 12; n++) await writeOnce('a.txt', {}, `${n}`);
    },
  ],
])('an intent is known to be written after its file was %s', async (_, change) => {
  const intent = await writtenIntent('a.txt', records('a'));
  await change();
  expect(await open('a.txt').write(intent, records('a'))).toMatchObject({ stored: ['a'] });
});

test('a parser that does not share the folder finds nothing written, and so loses nothing', async () => {
  const intent = await writtenIntent('here/a.txt', records('a'));
  expect(await open('there/a.txt').write(intent, records('a'))).toMatchObject({ stored: [] });
});

test('the note keeps the latest turns that fit beside a long name', async () => {
  const name = 'n'.repeat(240);
  for (let n = 0; n < 30; n++) await writeOnce(name, {}, `${n}`);
  const intent = await writtenIntent(name, records('a'));
  expect(await open(name).write(intent, records('a'))).toMatchObject({ stored: ['a'] });
});

test("a lock file is private, also an old one, and the output has the user's own mode", async () => {
  fs.writeFileSync(at('.old.txt.lock'), '', { mode: 0o644 });
  fs.writeFileSync(at('usual'), '');
  for (const name of ['old.txt', 'new.txt']) await writeOnce(name, {}, 'a');
  const mode = (name) => fs.statSync(at(name)).mode & 0o777;
  expect(['.old.txt.lock', '.new.txt.lock', 'new.txt'].map(mode)).toEqual([
    0o600,
    0o600,
    mode('usual'),
  ]);
});

test('closing gives up a write that is stuck, whose file stays held', async () => {
  const output = open('a.txt', { timeoutMs: 3_600_000 });
  let wake;
  (await spyOnFiles('datasync')).mockImplementationOnce(() => new Promise((done) => (wake = done)));
  const writing = writeAll(output, records('a')).catch((error) => error);
  await until(() => wake);
  await output.close();
  expect((await writing).message).toContain('closed');
  await writeOnce('a.txt', {}, 'b');
  expect(read('a.2.txt')).toBe('b\n');
  wake();
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { tempDir, writeAll } from '@amba/testing';
import { FileOutput } from './file-output.ts';

/** Writes batches of 10 lines until it fails, and prints how many lines are confirmed. */
const WRITER = `
  import { createHash } from 'node:crypto';
  import { writeFileSync, writeSync } from 'node:fs';
  import { open } from 'node:fs/promises';
  import { FileOutput } from './file-output.ts';

  const { config, lineBytes, dieBeforeUndoing, dieAtSync } = JSON.parse(process.argv[2]);
  const file = await open(process.argv[1]);
  const die = () => process.kill(process.pid, 'SIGKILL');
  let syncs = 0;
  if (dieBeforeUndoing) Object.getPrototypeOf(file).truncate = die;
  if (dieAtSync) Object.getPrototypeOf(file).datasync = async () => ++syncs === dieAtSync && die();
  await file.close();
  const noise = (n) => createHash('shake128', { outputLength: lineBytes / 2 }).update('' + n).digest('hex');
  const output = new FileOutput(config, { timeoutMs: 15000 });
  for (let lines = 0; lines < 100; lines += 10) {
    const batch = Array.from({ length: 10 }, (_, n) => ({ key: '', value: noise(lines + n).slice(1) }));
    const intent = { place: (await output.plan()).place, keys: batch.map(({ key }) => key) };
    writeFileSync(config.path + '.intent', JSON.stringify(intent));
    await output.write(intent, batch).catch((error) => (writeSync(2, error.message), process.exit(1)));
    writeSync(1, lines + 10 + ' ');
  }`;

const writerPath = join(tempDir(), 'writer.mjs');

beforeAll(async () => {
  const lock = createRequire(import.meta.url).resolve('fs-native-extensions');
  await build({
    stdin: { contents: WRITER, resolveDir: import.meta.dirname },
    bundle: true,
    format: 'esm',
    platform: 'node',
    alias: { 'fs-native-extensions': lock },
    external: [lock],
    outfile: writerPath,
  });
});

function configFor(name) {
  return {
    path: join(tempDir(), name),
    pathAsWritten: name,
    gzip: name.endsWith('.gz'),
    rotateSize: 1e9,
  };
}

function startWriter(job, limitBlocks = 'unlimited') {
  const command = [process.execPath, writerPath, JSON.stringify(job)];
  const child = spawn('sh', ['-c', `ulimit -f ${limitBlocks} && exec "$@"`, 'sh', ...command]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([out, error, [, signal]]) => ({
      confirmed: Number(out.trim().split(' ').at(-1)),
      error,
      signal,
    }),
  );
  return { child, ended };
}

/** The system cuts a write short at its limit on file size, and the writer is killed right then. */
async function tear(config) {
  const { confirmed, signal } = await startWriter(
    { config, lineBytes: 1000, dieBeforeUndoing: true },
    50,
  ).ended;
  expect(signal).toBe('SIGKILL');
  expect(confirmed).toBeGreaterThan(0);
  return confirmed;
}

function open(config) {
  const output = new FileOutput(config, { timeoutMs: 15_000 });
  onTestFinished(() => output.close());
  return output;
}

/** The length of each line with its newline, so that a torn one stands out. */
function lineLengths(path) {
  const bytes = fs.readFileSync(path);
  const lines = String(path.endsWith('.gz') ? gunzipSync(bytes) : bytes).match(/.*\n|.+/g);
  return lines.map((line) => line.length);
}

test.each(['a.txt', 'a.txt.gz'])(
  'a write to %s that hits the size limit is undone',
  async (name) => {
    const config = configFor(name);
    const { confirmed, error } = await startWriter({ config, lineBytes: 1000 }, 50).ended;
    expect(error).toMatch(/EFBIG.*rotateSize/);
    expect(lineLengths(config.path)).toEqual(Array(confirmed).fill(1000));
  },
);

test.each(['a.txt', 'a.txt.gz'])(
  'the next writer of %s cuts off what a killed one left',
  async (name) => {
    const config = configFor(name);
    const confirmed = await tear(config);
    await writeAll(open(config), [{ key: '', value: 'next' }]);
    expect(lineLengths(config.path)).toEqual([...Array(confirmed).fill(1000), 5]);
  },
);

test.each([
  ['before its second append', 3, 10],
  ['after its second append, before it could say so', 4, 20],
])(
  'the intent of a writer that was killed %s is answered by what the file holds',
  async (_, dieAtSync, lines) => {
    const config = configFor('a.txt');
    await startWriter({ config, lineBytes: 10, dieAtSync }).ended;
    const intent = JSON.parse(fs.readFileSync(`${config.path}.intent`));
    expect((await open(config).write(intent, [])).stored).toHaveLength(lines - 10);
    expect(lineLengths(config.path)).toHaveLength(lines);
  },
);

test("a living replica repairs a dead one's file", async () => {
  const config = configFor('a.txt');
  const living = open(config);
  await living.maintain();
  const confirmed = await tear(config);
  await living.maintain();
  expect(lineLengths(config.path.replace(/txt$/, '2.txt'))).toEqual(Array(confirmed).fill(1000));
});

test('the zeros that a power cut leaves in an unfinished write are cut off', async () => {
  const config = configFor('a.txt');
  const confirmed = await tear(config);
  fs.truncateSync(config.path, (confirmed + 10) * 1000);
  await open(config).maintain();
  expect(lineLengths(config.path)).toEqual(Array(confirmed).fill(1000));
});

test.each([
  ['added to', (path) => fs.appendFileSync(path, '\na note\n')],
  ['edited', (path) => fs.writeFileSync(path, fs.readFileSync(path).subarray(1000))],
  ['replaced', (path) => (fs.copyFileSync(path, `${path}~`), fs.renameSync(`${path}~`, path))],
])('a file that the user %s after the crash is not cut', async (_, change) => {
  const config = configFor('a.txt');
  await tear(config);
  change(config.path);
  const theirs = fs.readFileSync(config.path, 'utf8');
  await open(config).maintain();
  expect(fs.readFileSync(config.path, 'utf8')).toBe(theirs);
});

test("the user's deleting a finished write's last line cuts nothing more", async () => {
  const config = configFor('a.txt');
  await startWriter({ config, lineBytes: 10 }).ended;
  fs.truncateSync(config.path, 990);
  await open(config).maintain();
  expect(lineLengths(config.path)).toHaveLength(99);
});

test('a frozen writer keeps its file, and kill -9 frees it with whole lines only', async () => {
  const config = configFor('a.txt');
  const lineBytes = 500_000;
  const { child, ended } = startWriter({ config, lineBytes });
  // No await, so that the signal comes while the second batch is going to the disk.
  const size = () => fs.statSync(config.path, { throwIfNoEntry: false })?.size ?? 0;
  for (const giveUpAt = Date.now() + 30_000; size() <= 10 * lineBytes && Date.now() < giveUpAt;);
  child.kill('SIGSTOP');

  await writeAll(open(config), [{ key: '', value: 'meanwhile' }]);
  expect(lineLengths(config.path.replace(/txt$/, '2.txt'))).toEqual([10]);

  child.kill('SIGKILL');
  const { confirmed } = await ended;
  await writeAll(open(config), [{ key: '', value: 'next' }]);
  const lengths = lineLengths(config.path);
  expect(lengths.length).toBeGreaterThan(confirmed);
  expect(lengths).toEqual([...Array(lengths.length - 1).fill(lineBytes), 5]);
});

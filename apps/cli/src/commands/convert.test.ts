import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ambaEventSchema } from '@amba/tweets';
import { distPath, tempDir } from '@amba/testing';

const line = (id, tag = 'papers') =>
  `{"data":{"id":"${id}","text":"Tweet 😀 ${id}","author_id":"9"},"includes":{"users":[{"id":"9","username":"example"}]},"matching_rules":[{"tag":"${tag}"}]}\n`;

/** Runs the built command in a folder with these files. `words` may go on with a pipe. */
function convert(words, files = {}) {
  const cwd = tempDir();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const script = ['--norc', '-o', 'pipefail', '-c', `"$0" "$1" convert ${words}`];
  const program = [process.execPath, distPath('amba-twitter')];
  const options = { cwd, env: { PATH: process.env.PATH }, encoding: 'utf8' };
  const { stdout, stderr, status } = spawnSync('bash', [...script, ...program], options);
  return { stdout, stderr, status };
}

test('prints one event for each tweet of files and standard input, without repeats', () => {
  const { stdout, stderr, status } = convert('a - < b', {
    a: line(1) + line(2),
    b: gzipSync(line(2) + line(3)),
  });
  const events = stdout.split(/(?<=\n)/).map((json) => ambaEventSchema.parse(JSON.parse(json)));
  expect(events.map(({ subj_id }) => subj_id)).toEqual(['1', '2', '3']);
  expect([stderr, status]).toEqual([
    '4 tweets read, 3 written, 1 repeated, 0 unreadable. Read as: 4 v2 stream.\n',
    0,
  ]);
});

test('reads standard input when no file is named, and goes on after a broken line', () => {
  expect(convert('--format raw < a', { a: `${line(1)}{"da\n${line(2)}` })).toEqual({
    stdout: line(1) + line(2),
    stderr:
      'stdin:2: the record is cut off\n2 tweets read, 2 written, 1 unreadable. Read as: 2 v2 stream.\n',
    status: 1,
  });
});

test('shows the first 100 problems of a file, without their control characters', () => {
  const { stderr, status } = convert('a', { a: `${'{"data": \x1b[2J]}\n'.repeat(500)}${line(1)}` });
  const shown = stderr.trimEnd().split('\n');
  expect([shown.length, status]).toEqual([102, 1]);
  expect(shown[0]).toMatch(/^a:1: [ -~]*JSON$/);
  expect(shown.at(-1)).toBe('1 tweet read, 1 written, 500 unreadable. Read as: 1 v2 stream.');
});

test('exits with 0 for an empty file, and for notices among tweets', () => {
  const c = `{"limit":{}}\n{"delete":{}}\n{"limit":{}}\n${line(1)}`;
  expect(convert('a b c', { a: '', b: '\n', c })).toMatchObject({
    stderr:
      '1 tweet read, 1 written, 0 unreadable. Read as: 1 v2 stream. Other records: 2 limit, 1 delete.\n',
    status: 0,
  });
});

test.each([
  ['holds no tweet', { b: '{"novel":1}' }],
  ['ENOENT', {}],
])('exits with 1 when a file gives "%s"', (problem, files) => {
  expect(convert('a b', { a: line(1), ...files })).toMatchObject({
    stderr: expect.stringContaining(`b: ${problem}`),
    status: 1,
  });
});

test.each(['[]', '{"data":[{"id":"1","name":"A list"}]}'])(
  'exits with 0 for %s beside tweets, and with 1 for it alone',
  (b) => {
    expect(convert('a b', { a: line(1), b }).status).toBe(0);
    expect(convert('b', { b })).toMatchObject({
      stderr: expect.stringMatching(/^b: holds no tweet/),
      status: 1,
    });
  },
);

test('reports unknown records, missing authors and dropped values, and exits with 0', () => {
  const a = '{"id":"1","words":"Hello"}\n{"data":{"id":"2","text":"Hello","lang":5}}';
  expect(convert('a', { a })).toMatchObject({
    stderr:
      'a:1: a record of unknown shape, with id, words\n' +
      '1 tweet read, 1 written, 0 unreadable. Read as: 1 v2 stream. Without an author: 1. ' +
      'Values of the wrong type, left out: 1 lang. Other records: 1 unknown.\n',
    status: 0,
  });
});

test('writes one CSV header for all files', () => {
  const { stdout } = convert('a b --format csv --fields id,text', { a: line(1), b: line(2) });
  expect(stdout).toBe('id,text\n1,Tweet 😀 1\n2,Tweet 😀 2\n');
});

test('a module that throws costs that tweet and the exit code', () => {
  const files = {
    a: line(1) + line(2) + line(3),
    'pick.mjs': `export default ({ id }) => {
      if (id === '1') throw new Error('no luck');
      return id === '2' ? null : { id };
    };`,
  };
  expect(convert('a --module pick.mjs', files)).toEqual({
    stdout: '{"id":"3"}\n',
    stderr:
      'tweet 1: no luck\n3 tweets read, 1 written, 1 skipped, 1 failed, 0 unreadable. Read as: 3 v2 stream.\n',
    status: 1,
  });
});

const configured = {
  a: line(1, 'other') + line(2, 'other') + line(2),
  'amba-twitter.yaml': 'outputs:\n  ids: { tags: [papers], fields: [id], file: ids.txt }\n',
};

test('--output takes the format and tags of a configured output', () => {
  expect(convert('a --output ids', configured)).toMatchObject({ stdout: '2\n', status: 0 });
});

test.each([
  ['--output missing', /no output named "missing".*ids/],
  ['--output ids --format raw', /leave out the other options/],
])('%s is refused', (words, reason) => {
  expect(convert(`a ${words}`, configured)).toEqual({
    stdout: '',
    stderr: expect.stringMatching(reason),
    status: 1,
  });
});

test('ends quietly when the reader has had enough', () => {
  const a = Array.from({ length: 50_000 }, (_, id) => line(id)).join('');
  const result = convert('--format raw < a | head -n 1', { a });
  expect(result).toEqual({ stdout: line(0), stderr: '', status: 0 });
});

test.runIf(existsSync('/dev/full'))('a full disk is an error', () => {
  expect(convert('a > /dev/full', { a: line(1) })).toMatchObject({
    stderr: expect.stringMatching(/cannot write the output: ENOSPC/),
    status: 1,
  });
});

test.each([
  ['--file out.csv && head -c 14 out.csv', 'id,created_at,'],
  ['--file out.csv.gz --fields id --bom && zcat out.csv.gz', '\ufeffid\n1\n'],
  ['--file out.XLSX && head -c 2 out.XLSX', 'PK'],
  ['--format parquet | tail -c 4', 'PAR1'],
  ['--format ids', '1\n'],
])('writes a table with %s', (words, stdout) => {
  expect(convert(`a ${words}`, { a: line(1) })).toMatchObject({ stdout, status: 0 });
});

test.each([
  ['a --file a', 'is one of the files to read'],
  ['missing --file a', 'the file was not written'],
  ['b --file a --fields public_metrics.likes', 'public_metrics.like_count'],
  ['b --file a.xlsx --bom', '--bom: has no meaning with the format xlsx'],
])('leaves the file as it was after %s', (words, message) => {
  const result = convert(`${words} || cat a`, { a: line(1), b: line(2) });
  expect(result).toMatchObject({ stdout: line(1), stderr: expect.stringContaining(message) });
});

test.each([
  ['--file t.xls', 'End the name in .xlsx'],
  ['--file t.xlsx --output events', 'would hold the format amba-event'],
  ['--file t.parquet --format csv', 'would hold the format csv'],
])('refuses %s, whose name promises another format', (flags, message) => {
  const settings = 'outputs: {events: {file: events.jsonl}}';
  expect(convert(`a ${flags}`, { a: line(1), 'amba-twitter.yaml': settings })).toMatchObject({
    stderr: expect.stringContaining(message),
    status: 1,
  });
});

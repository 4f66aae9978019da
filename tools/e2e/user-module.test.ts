import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { UserModule } from '@amba/outputs';
import { distPath, tempDir, until, workspaceRoot } from '@amba/testing';
import { readMessage } from '@amba/tweets';

function tweetWith(more) {
  const entities = { urls: [{ expanded_url: 'https://doi.org/10.1000/1' }] };
  const data = { id: '1800000000000000002', author_id: '7', entities, ...more };
  return readMessage({ data, includes: { users: [{ id: '7', username: 'example_reader' }] } })
    .tweet;
}

async function create(settings, watcher = {}, atEnd = onTestFinished) {
  const program = pathToFileURL(distPath('module-host'));
  const format = new UserModule({ format: 'module', ...settings }, watcher, program);
  atEnd(() => format.close());
  await format.load();
  return format;
}

const outcomes = async (format, ...ids) =>
  (await format.map(ids.map((id) => ({ tweet: tweetWith({ id: String(id) }) })))).map(
    ({ record, reason }) => record ?? reason,
  );

async function recordOf(settings, tweet = tweetWith()) {
  const [mapped] = await (await create(settings)).map([{ tweet }]);
  if (mapped.kind === 'failure') throw new Error(mapped.reason);
  return mapped.record;
}

function moduleWith(source, module = join(tempDir(), 'mine.mjs')) {
  writeFileSync(module, source);
  return { module };
}
const returning = (body) => recordOf(moduleWith(`export default (tweet) => ${body};`));

test.each([
  ['tweet.id', '1800000000000000002'],
  ['({ text: "a\\n\\u2028" })', '{"text":"a\\n\\u2028"}'],
  ['[1]', '[1]'],
  ['null', undefined],
  ['undefined', undefined],
])('may return %s', async (body, record) => {
  expect(await returning(body)).toBe(record);
});

test.each([
  ['"a\\nb"', 'a line break'],
  ['"a\\u2028b"', 'a line break'],
  ['Promise.reject(new Error("late"))', 'a promise'],
  ['false', 'a boolean'],
  ['new Map([[1, 2]])', 'a Map'],
  ['tweet.nothing.here', 'here'],
])('fails for the tweet with %s', async (body, message) => {
  await expect(returning(body)).rejects.toThrow(message);
});

test.each([
  ['export const named = () => 1;', 'default export'],
  ['export default async () => "a";', 'must not be async'],
  ['throw new Error("no settings");', /Cannot load the module .*mjs: no settings/],
])('is refused at the start: %s', async (source, message) => {
  await expect(create(moduleWith(source))).rejects.toThrow(message);
});

test('loads once it has been mended', async () => {
  const module = join(tempDir(), 'late.mjs');
  await expect(create({ module })).rejects.toThrow(module);
  await expect(create(moduleWith('throw new Error("broken");', module))).rejects.toThrow('broken');
  expect(await recordOf(moduleWith('export default () => "mended";', module))).toBe('mended');
});

test('the example keeps tweets with a DOI', async () => {
  const config = { module: join(workspaceRoot(), 'examples', 'paper-links.mjs') };
  expect(await recordOf(config)).toBe(
    '{"id":"1800000000000000002","by":"example_reader","dois":["10.1000/1"]}',
  );
  expect(await recordOf(config, tweetWith({ entities: undefined }))).toBeUndefined();
});

test('gives each tweet of a batch its own record, skip or failure', async () => {
  const source = 'export default ({ id }) => (id === "1" ? id : id === "2" ? null : id.no.luck);';
  const format = await create(moduleWith(source));
  expect(await format.map(['3', '2', '1'].map((id) => ({ tweet: tweetWith({ id }) })))).toEqual([
    { kind: 'failure', reason: expect.stringContaining('luck') },
    { kind: 'skip' },
    { kind: 'record', record: '1' },
  ]);
});

const onTwo = (deed) =>
  moduleWith(
    `const kept = []; export default ({ id }) => { if (id === '2') { ${deed} } return id; };`,
  );

test.concurrent.for([
  ['process.exit(0)', 'it exited with code 0'],
  ['process.kill(process.pid, "SIGKILL")', 'it was killed by SIGKILL'],
  ['for (;;);', 'it took over 1 s', { timeLimit: 1000 }],
  ['for (;;) kept.push(Buffer.alloc(1e6, 1));', 'it used over 200 MB of memory'],
  ['for (;;) kept.push(new Array(1e5).fill(1.5));', 'it used over 200 MB of memory'],
  ['Promise.reject(new Error("no"));', 'after the call: no'],
  ['setTimeout(() => { throw new Error("no"); });', 'after the call: no'],
  ['setTimeout(() => process.exit(3));', 'it exited with code 3 after the call'],
])('%s costs that tweet alone', async ([deed, reason, limits], context) => {
  const settings = { ...onTwo(deed), memoryLimit: 200 * 2 ** 20, ...limits };
  const format = await create(settings, {}, context.onTestFinished);
  expect(await outcomes(format, 1, 2, 3)).toEqual(['1', reason, '3']);
  expect(await outcomes(format, 4)).toEqual(['4']);
});

test('a failure long after the call names its tweet, once, and not the one in hand', async () => {
  const onLateFailure = vi.fn();
  const deed = `let left = 3; const timer = setInterval(() => {
    if (!globalThis.go) return;
    if (--left === 0) clearInterval(timer);
    throw new Error('no');
  }, 5); } if (id === '3') { globalThis.go = true;`;
  const format = await create(onTwo(deed), { onLateFailure });
  expect([await outcomes(format, 2), await outcomes(format, 3)]).toEqual([['2'], ['3']]);
  await format.close();
  expect(onLateFailure.mock.calls).toMatchObject([
    [{ tweetId: '2', reason: 'after the call: no' }],
  ]);
  expect(JSON.parse(onLateFailure.mock.calls[0][0].line).data.id).toBe('2');
});

test('a process that wears out is replaced, and no tweet is blamed', async () => {
  const source = 'let n = 0; export default ({ id }) => (++n > 2 ? process.exit(1) : id);';
  expect(await outcomes(await create(moduleWith(source)), 1, 2, 3)).toEqual(['1', '2', '3']);
});

test.each(['for (;;);', 'await new Promise(() => {});'])('gives up loading %s', async (source) => {
  await expect(create({ ...moduleWith(source), timeLimit: 100 })).rejects.toThrow('took over 300');
});

test("keeps its state, uses Node's API, and finishes its own work before it ends", async () => {
  const note = join(tempDir(), 'note');
  const source = `import { writeFileSync } from 'node:fs';
    let count = 0;
    process.chdir('/');
    export default () => {
      setTimeout(() => writeFileSync(${JSON.stringify(note)}, String(count)), 50);
      return String(++count);
    };`;
  const format = await create(moduleWith(source));
  expect([await outcomes(format, 7, 8), await outcomes(format, 9)]).toEqual([['1', '2'], ['3']]);
  await format.close();
  expect(readFileSync(note, 'utf8')).toBe('3');
});

test('a tweet that fails is tried on the mended file', async () => {
  const { module } = onTwo('throw new Error("no");');
  const format = await create({ module });
  moduleWith('export default ({ id }) => `new ${id}`;', module);
  expect(await outcomes(format, 1, 2)).toEqual(['1', 'new 2']);
});

test.each([
  ['a.mjs', "import { authorOf } from 'amba-twitter/events'; export default"],
  ['a.cjs', "const { authorOf } = require('amba-twitter/events'); module.exports ="],
])('%s finds our helpers far from any installation', async (name, start) => {
  const source = `${start} (tweet) => authorOf(tweet).username;`;
  expect(await recordOf(moduleWith(source, join(tempDir(), name)))).toBe('example_reader');
});

/** Runs `convert` in a process group of its own, until the module has the tweet in hand. */
async function converting(deed) {
  const cwd = tempDir();
  const source = `import fs from 'node:fs';
    export default ({ id }) => { fs.appendFileSync('pid', process.pid + ' '); ${deed} return id; };`;
  moduleWith(source, join(cwd, 'a.mjs'));
  const settings = 'outputs: { a: { module: a.mjs, timeLimit: 1s, file: a.txt } }';
  writeFileSync(join(cwd, 'amba-twitter.yaml'), settings);
  const args = [distPath('amba-twitter'), 'convert', '--output', 'a'];
  const child = spawn(process.execPath, args, { cwd, detached: true });
  child.stdin.end('{"data":{"id":"1","text":""}}\n');
  const pids = () => readFileSync(join(cwd, 'pid'), 'utf8').split(' ').filter(Boolean);
  await until(() => existsSync(join(cwd, 'pid')) && pids().length > 0);
  return { cwd, child, pids, closed: new Promise((resolve) => child.on('close', resolve)) };
}

test.concurrent('a freeze of the machine does not count towards the time limit', async () => {
  const { cwd, child, pids, closed } = await converting("while (!fs.existsSync('go'));");
  process.kill(-child.pid, 'SIGSTOP');
  await new Promise((resolve) => setTimeout(resolve, 2000));
  process.kill(-child.pid, 'SIGCONT');
  await new Promise((resolve) => setTimeout(resolve, 100));
  writeFileSync(join(cwd, 'go'), '');
  expect([await closed, pids().length]).toEqual([0, 1]);
});

test.concurrent('a module that spins does not outlive us', async () => {
  const { child, closed } = await converting(
    'for (const end = Date.now() + 90_000; Date.now() < end; );',
  );
  child.stdout.resume();
  child.kill('SIGKILL');
  // The module shares our standard output, which closes only when it is gone too.
  expect(await closed).toBeNull();
});

import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, until } from '@amba/testing';
import { expect, it } from 'vitest';
import { idFile, scene } from './scene.ts';

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => String(from + at));
const tweet = (id) => JSON.stringify({ data: { id, text: 'a' } });
const add = (client, lines) =>
  client
    .multi()
    .xadd('amba:lines', '*', 'lines', lines.join('\n'))
    .hincrby('amba:totals', 'lines', lines.length)
    .exec();
const own = (name = 'own', more = {}) => ({
  [name]: { module: 'module.mjs', file: `${name}.txt`, ...more },
});

async function withModule(body, outputs = own()) {
  const made = await scene({ settings: { outputs: { ids: idFile('ids'), ...outputs } } });
  const writeModule = (source) =>
    writeFileSync(
      join(made.pipeline.folder, 'module.mjs'),
      `export default ({ id }) => { ${source}; return id; };`,
    );
  writeModule(body);
  await made.pipeline.run('parser');
  const letters = async (...args) => made.pipeline.command('dead-letters', ...args);
  const settled = (count) =>
    made.pipeline.until((now) => now.backlog === 0 && now.deadLetters === count && now, 120_000);
  return { ...made, writeModule, letters, settled };
}

it(
  'names each tweet that a module misbehaves on, and restarts nobody',
  { timeout: 180_000 },
  async () => {
    const { pipeline, client, written, letters, settled } = await withModule(
      `if (id === '2') process.exit(0);
     if (id === '4') for (;;);
     if (id === '6') Promise.reject(new Error('rejected'));
     if (id === '9') setTimeout(() => { throw new Error('much later'); }, 500)`,
      // Two tries take longer than a parser may stand still.
      own('own', { timeLimit: '4s' }),
    );
    await pipeline.run('monitor');
    await add(client, range(1, 9).map(tweet));
    expect((await settled(4)).restarts).toEqual([]);
    expect([written(), written('own')]).toEqual([range(1, 9), ['1', '3', '5', '7', '8', '9']]);
    expect((await letters('list')).stdout).toMatch(
      /tweet 2: .*code 0[^]*tweet 4: .*took over 4 s[^]*tweet 6: .*rejected[^]*tweet 9, .*much later/,
    );
  },
);

it('holds the tweets of a module that fails on all, and delivers them once it is mended', async () => {
  const { pipeline, client, written, arrived, writeModule, settled } = await withModule('throw 1');
  await add(client, range(1, 3).map(tweet));
  await settled(3);
  for (let id = 4; id < 2000; id += 100) await add(client, range(id, id + 99).map(tweet));
  await arrived(range(1, 2003));
  const status = await pipeline.until(
    (now) => now.problems.some(({ key }) => key === 'output:own') && now.backlog === 2003 && now,
  );
  expect(status.deadLetters).toBe(3);
  writeModule('');
  await settled(0);
  expect(written('own').sort()).toEqual(range(1, 2003).sort());
});

it('keeps replayed letters until a renamed output has them', { timeout: 180_000 }, async () => {
  const { pipeline, client, written, reconfigure, writeModule, letters, settled } =
    await withModule("if (id !== '1') throw 1");
  await add(client, range(1, 2501).map(tweet));
  await settled(2500);
  await until(async () => (await client.hlen('amba:dead-letters')) <= 1000);
  expect((await letters('replay')).stdout).toContain('Replayed: 2500.');
  await settled(2500);

  writeModule('');
  const rename = async (more) => {
    reconfigure({ outputs: own('renamed', more), parser: { retireOutputsAfter: '1s' } });
    expect((await pipeline.command('restart', '--all')).code).toBe(0);
  };
  await rename({ tags: ['papers'] });
  expect(await letters('replay')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('--output own --to NAME'),
  });
  expect((await letters('replay', '--to', 'renamed')).stdout).toContain('Replayed: 2500.');
  await settled(2500);
  expect((await letters('list', '--output', 'renamed')).stdout).toContain('its output skips it');

  await rename();
  await letters('replay');
  await settled(0);
  expect(written('renamed').sort()).toEqual(range(2, 2501).sort());
});

it('keeps a flood of broken lines in private files, each once', { timeout: 180_000 }, async () => {
  const { pipeline, client, redis, arrived } = await scene({
    settings: { outputs: { ids: idFile('ids'), more: idFile('more') } },
    redis: { maxMemoryBytes: 8 * 2 ** 20 },
  });
  await pipeline.run('parser');
  const broken = range(1, 6000).map((id) => `{"cut ${id} ${'x'.repeat(2000)}`);
  for (let at = 0; at < broken.length; at += 200) {
    await add(client, broken.slice(at, at + 200));
    await pipeline.until(({ backlog }) => backlog <= 200);
  }
  await add(client, [tweet('1')]);
  await arrived(['1']);
  await pipeline.until((now) => now.backlog === 0 && now.deadLetters === 6000);
  const listed = (await pipeline.command('dead-letters', 'list', '--raw')).stdout;
  expect(listed.trimEnd().split('\n').sort().join()).toBe(broken.toSorted().join());

  const data = join(pipeline.folder, '.amba-twitter');
  const folder = join(
    data,
    readdirSync(data).find((name) => name.startsWith('dead-letters-')),
  );
  const modes = [folder, join(folder, readdirSync(folder)[0])].map((path) => statSync(path).mode);
  expect(modes.map((mode) => mode & 0o777)).toEqual([0o700, 0o600]);

  const filed = 6000 - (await client.hlen('amba:dead-letters'));
  await redis.restart({ empty: true });
  await pipeline.until(({ deadLetters }) => deadLetters === filed);

  const remote = { id: 'other', host: 'far', path: join(tempDir(), 'letters'), count: 7 };
  await client.hset('amba:dead-letters:folders', remote.id, JSON.stringify(remote));
  expect(await pipeline.command('dead-letters', 'purge', '--yes')).toEqual({
    code: 1,
    stdout: `Purged: ${filed}.\n`,
    stderr: `7 more are in ${remote.path} on far. Run this command there too.\n`,
  });
  expect([(await pipeline.status()).deadLetters, readdirSync(folder)]).toEqual([0, []]);
});

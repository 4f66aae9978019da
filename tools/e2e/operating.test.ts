import { execSync, spawn } from 'node:child_process';
import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { distPath, startSimulator, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { Pipeline, QUICK } from '../pipeline.ts';
import { forThisTest, idFile, scene } from './scene.ts';

/** A folder for `up` with its own Redis, and a file of ids. */
async function upScene() {
  const x = forThisTest(await startSimulator({ keepAliveMs: 200, timeScale: QUICK.x.timeScale }));
  const variables = { TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token };
  const settings = { ...QUICK, rules: [{ preset: 'publishers' }], outputs: { ids: idFile('ids') } };
  const pipeline = forThisTest(new Pipeline(variables, settings, 'redis://unused.invalid'));
  const path = (name) => join(pipeline.folder, name);
  const collect = async (count) => {
    await until(async () => (await x.stats()).connected);
    const ids = await x.post(count);
    await until(() => readFileSync(path('ids.txt'), 'utf8').includes(ids.at(-1)));
  };
  return { x, pipeline, variables, path, collect };
}

it('reloads a valid configuration on HUP, and leaves the workers alone for a broken one', async () => {
  const { pipeline, x, reconfigure, connected, arrived } = await scene();
  const up = pipeline.start(['up', '--quiet']);
  await connected();

  writeFileSync(join(pipeline.folder, 'amba-twitter.yaml'), 'outputs: [');
  up.child.kill('SIGHUP');
  await until(() => pipeline.output.includes('keeping the last valid configuration'));
  await arrived(await x.post(5));
  expect((await pipeline.status()).workers.map(({ restarts }) => restarts)).toEqual([0, 0, 0]);

  reconfigure({ outputs: { more: idFile('more') } });
  up.child.kill('SIGHUP');
  await connected(2);
  await pipeline.until(({ outputs }) => outputs.some(({ name }) => name === 'more'));
  await arrived(await x.post(5), 'more');
  expect(await up.stop()).toBe(0);
});

it('reloads the worker of "run" on HUP', async () => {
  const { pipeline, reconfigure } = await scene();
  const parser = await pipeline.run('parser');
  reconfigure({ outputs: { more: idFile('more') } });
  parser.child.kill('SIGHUP');
  await pipeline.until(({ outputs }) => outputs.some(({ name }) => name === 'more'));
  expect(await parser.stop()).toBe(0);
});

it('reloads on HUP in a terminal, and ends in order when the terminal closes', async () => {
  const { x, pipeline, variables, path, collect } = await upScene();
  const line = `exec "${process.execPath}" "${distPath('amba-twitter')}" up`;
  // util-linux's script gives the command a terminal, which closes when script is killed.
  const terminal = spawn('script', ['-qc', line, '/dev/null'], {
    cwd: pipeline.folder,
    env: { PATH: process.env.PATH, MONITOR_PORT: '0', ...variables },
  });
  onTestFinished(() => terminal.kill('SIGKILL'));
  terminal.stdout.resume();
  await collect(1);

  process.kill(JSON.parse(readFileSync(path('.amba-twitter/up.json'))).pid, 'SIGHUP');
  await until(async () => (await x.stats()).connections.length === 2);
  await collect(1);

  terminal.kill('SIGKILL');
  await until(() => readFileSync(path('.amba-twitter/redis/redis.log')).includes('ready to exit'));
  expect(existsSync(path('.amba-twitter/up.json'))).toBe(false);
  expect((await x.stats()).connected).toBe(false);
});

it("starts after Redis's last writes became zeros, records their time as a gap, and is private", async () => {
  const { pipeline, path, collect } = await upScene();
  const first = pipeline.start(['up', '--quiet']);
  await collect(5);
  const file = path('.amba-twitter/redis/appendonlydir/appendonly.aof.1.incr.aof');
  const [keptBytes, keptUntil] = [statSync(file).size, Date.now()];
  await collect(50);
  const lostUntil = Date.now();
  await first.stop();
  const { size } = statSync(file);
  truncateSync(file, keptBytes);
  truncateSync(file, size);
  execSync('chmod -R go+rX .amba-twitter', { cwd: pipeline.folder });

  pipeline.start(['up', '--quiet']);
  await collect(5);
  const [gap] = JSON.parse((await pipeline.command('gaps', 'list', '--json')).stdout);
  expect(new Date(gap.startAt).getTime()).toBeLessThanOrEqual(keptUntil);
  expect(new Date(gap.endAt).getTime()).toBeGreaterThanOrEqual(lostUntil);
  expect(pipeline.output).toContain("repaired Redis's file");
  expect(readdirSync(path('.amba-twitter/redis/torn'))).toHaveLength(1);
  expect(String(execSync('find .amba-twitter -perm /077', { cwd: pipeline.folder }))).toBe('');
});

import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Pipeline, QUICK } from '../pipeline.ts';
import { forThisTest, idFile, scene } from './scene.ts';

const rules = [{ tag: 'papers', domains: ['doi.org'] }];
const yamlOf = ({ folder }) => join(folder, 'amba-twitter.yaml');
const problem = (status, key) => status.problems.find((found) => found.key === key);

/** Another folder that is given the same servers. */
function neighbour({ redis, x }, settings) {
  const variables = {
    ...{ REDIS_URL: redis.url, TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token },
    KAFKA_BROKERS: '127.0.0.1:1',
  };
  return forThisTest(new Pipeline(variables, { ...QUICK, ...settings }));
}

it('keeps its budget and outputs when the settings file vanishes, until that is asked for', async () => {
  const { pipeline, x, connected, written } = await scene({ settings: { budget: { daily: 5 } } });
  const first = pipeline.start(['up', '--quiet']);
  await connected();
  rmSync(yamlOf(pipeline));
  expect(await pipeline.command('restart', 'parser')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('AMBA_CONFIG=none'),
  });
  await first.stop();

  const second = pipeline.start(['up', '--quiet']);
  await connected(2);
  await x.post(5);
  await pipeline.worker(({ state }) => state === 'paused');
  const status = await pipeline.until((now) => written().length === 5 && now);
  expect(problem(status, 'configuration').detail).toContain('its last copy is used');
  await second.stop();

  for (const variables of [{ AMBA_CONFIG: 'none' }, {}]) {
    const flags = ['--track', 'cats', '--fields', 'id', '--file', 'cats.txt'];
    const bare = pipeline.start(['up', '--quiet', ...flags], variables);
    await pipeline.worker(({ state }) => state === 'streaming');
    expect(problem(await pipeline.status(), 'configuration')).toBeUndefined();
    await bare.stop();
  }
}, 120_000);

it('refuses a second pipeline and a worker in the wrong folder, before they touch anything', async () => {
  const made = await scene();
  const { pipeline, client, connected } = made;
  pipeline.start(['up', '--quiet']);
  await connected();
  await pipeline.until(({ outputs }) => outputs.length > 0);
  const rulesBefore = await pipeline.command('rules', 'list');

  const second = neighbour(made, {
    rules: [{ preset: 'publishers' }],
    outputs: { b: idFile('b') },
  });
  const refusal = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
  expect(await second.command('up', '--quiet')).toMatchObject(refusal('another pipeline'));
  writeFileSync(yamlOf(second), '');
  expect(await second.command('run', 'parser')).toMatchObject(refusal('no amba-twitter.yaml'));
  expect(await pipeline.command('up', '--quiet', '--track', 'cats')).toMatchObject(
    refusal('other flags'),
  );

  expect(await pipeline.command('rules', 'list')).toEqual(rulesBefore);
  expect((await client.hkeys('amba:outputs')).sort()).toEqual(['(collection)', 'ids']);
  expect((await pipeline.status()).workers).toHaveLength(3);
}, 120_000);

it('lets a change roll across hosts, and says so while they differ', async () => {
  const made = await scene();
  const { pipeline, reconfigure } = made;
  const other = neighbour(made, { rules, outputs: { ids: idFile('ids') } });
  const [here, there] = [await pipeline.run('parser'), await other.run('parser')];
  expect(problem(await pipeline.status(), 'disagreement:parser')).toBeUndefined();

  const change = { rules: [{ preset: 'publishers' }], outputs: { fresh: idFile('fresh') } };
  reconfigure(change);
  expect((await pipeline.command('restart', here.id)).code).toBe(0);
  expect(problem(await pipeline.status(), 'disagreement:parser')).toMatchObject({
    level: 'alarm',
    detail: expect.stringMatching(/rules, outputs|outputs, rules/),
  });

  // The host that is behind crashes, and comes back as it was.
  await there.stop('SIGKILL');
  const back = await other.run('parser');
  other.configure({ ...QUICK, ...change });
  expect((await other.command('restart', back.id)).code).toBe(0);
  await pipeline.until((status) => !problem(status, 'disagreement:parser'));
}, 120_000);

it('starts with other flags at once after kill -9', async () => {
  const { pipeline, connected } = await scene();
  const killed = pipeline.start(['up', '--quiet']);
  await connected();
  await killed.stop('SIGKILL');
  pipeline.start(['up', '--quiet', '--track', 'cats']);
  await connected(2);
  expect((await pipeline.command('rules', 'list')).stdout).toContain('cats');
}, 120_000);

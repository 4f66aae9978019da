import { expect, it } from 'vitest';
import { scene } from './scene.ts';

const values = async (x) => (await x.stats()).rules.map(({ value }) => value).sort();

it("plans without changing, applies once, and leaves other people's rules alone", async () => {
  const { pipeline, x, reconfigure } = await scene();
  await x.addRules([{ value: 'cats', tag: 'theirs' }]);
  expect((await pipeline.command('rules', 'plan')).stdout).toContain('1 to add, 0 to delete');
  expect((await x.stats()).ruleWrites).toBe(0);
  await pipeline.command('rules', 'apply');
  const again = await pipeline.command('rules', 'apply');
  expect(again.stdout).toContain('0 added, 0 deleted, 1 unchanged, 1 not ours');
  expect((await x.stats()).ruleWrites).toBe(1);

  reconfigure({ rules: [{ tag: 'style', hashtags: ['fashion'] }] });
  await pipeline.command('rules', 'apply');
  const listed = JSON.parse((await pipeline.command('rules', 'list', '--json')).stdout);
  expect(listed).toMatchObject([
    { value: 'cats', ours: false },
    { value: '#fashion', ours: true },
  ]);
});

it('names a rule that X refuses inside a 2xx, deletes nothing, and goes on collecting', async () => {
  const { pipeline, x, reconfigure, connected } = await scene();
  await pipeline.command('rules', 'apply');
  const tooLong = 'word '.repeat(250).trim();
  reconfigure({ rules: [{ tag: 'long', raw: tooLong }], x: { ruleLength: 2048 } });
  for (const action of ['plan', 'apply']) {
    const { code, stderr } = await pipeline.command('rules', action);
    expect([code, stderr]).toEqual([1, expect.stringContaining(tooLong)]);
  }
  await pipeline.run('fetcher');
  await connected();
  await pipeline.until(({ problems }) => problems.some(({ key }) => key === 'rules'));
  expect(await values(x)).toEqual(['url:"doi.org"']);
});

it('puts back rules that have vanished, and connects without waiting', async () => {
  const { pipeline, x, connected } = await scene({ settings: { x: { timeScale: 1 } } });
  await pipeline.run('fetcher');
  await connected();
  await fetch(`${x.url}/2/tweets/search/stream/rules`, {
    method: 'POST',
    headers: { authorization: `Bearer ${x.token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ delete: { values: await values(x) } }),
  });
  await x.fault({ kind: 'close' });
  await connected(3);
  expect((await x.stats()).connections.map(({ status }) => status)).toEqual([200, 409, 200]);
});

it('deletes nothing when no rules are configured', async () => {
  const { pipeline, x, reconfigure } = await scene();
  await pipeline.command('rules', 'apply');
  reconfigure({ rules: [] });
  expect((await pipeline.command('rules', 'apply')).code).toBe(1);
  expect(await values(x)).toHaveLength(1);
});

it('raises the alarm when X goes on refusing the rules while the stream works', async () => {
  const { pipeline, x } = await scene({ settings: { x: { timeScale: 0.002 } } });
  await x.addRules([{ value: 'cats' }]);
  await x.fault({ kind: 'refuse', error: 'forbidden', endpoint: 'rules' });
  await pipeline.run('fetcher');
  const refused = ({ problems }) => problems.some(({ key }) => key === 'rules');
  await pipeline.until(refused);
  await x.clearFaults();
  await pipeline.until((status) => !refused(status));
  expect(await values(x)).toHaveLength(2);
});

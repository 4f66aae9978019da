import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '@amba/testing';
import { expect, it } from 'vitest';
import { Pipeline } from '../pipeline.ts';
import { forThisTest, idFile, scene } from './scene.ts';

const values = async (x) => (await x.stats()).rules.map(({ value }) => value).sort();
const problem = (pipeline, start) =>
  pipeline.until(({ problems }) => problems.find(({ key }) => key.startsWith(start)));
const deleteBehindItsBack = (x, values) =>
  fetch(`${x.url}/2/tweets/search/stream/rules`, {
    method: 'POST',
    headers: { authorization: `Bearer ${x.token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ delete: { values } }),
  });
const hasValues = (x, ...expected) =>
  until(async () => String(await values(x)) === String(expected));
const DOI = 'url:"doi.org"';
const STYLE = { tag: 'style', hashtags: ['fashion'] };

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
  await deleteBehindItsBack(x, await values(x));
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

it("never deletes another pipeline's rules, even one that both want, until it is asked to", async () => {
  const { pipeline, x, connected } = await scene();
  await pipeline.run('fetcher');
  await connected();
  const trial = await scene({ variables: () => ({ TWITTER_API_URL: x.url }) });
  await trial.pipeline.command('rules', 'apply');
  trial.pipeline.start(['up', '--quiet', '--track', 'cats']);
  expect((await problem(trial.pipeline, 'rules:strays')).detail).toContain('papers');
  expect((await problem(pipeline, 'rules:strays')).detail).toContain('track');
  await trial.pipeline.stop();
  const { rules, ruleWrites } = await x.stats();
  expect([rules.map(({ value }) => value), ruleWrites]).toEqual([[DOI, 'cats'], 2]);

  expect((await pipeline.command('rules', 'delete', rules[1].id)).code).toBe(1);
  expect((await pipeline.command('rules', 'delete', rules[1].id, '--yes')).code).toBe(0);
  expect(await values(x)).toEqual([DOI]);
  await pipeline.until(({ problems }) => !problems.some(({ key }) => key === 'rules:strays'));
});

it('puts back a rule that is deleted while the stream is open, says so, and searches for its time', async () => {
  const rules = [STYLE, { tag: 'papers', domains: ['doi.org'] }];
  const { pipeline, x, connected } = await scene({ settings: { rules } });
  pipeline.start(['up', '--quiet']);
  await connected();
  await deleteBehindItsBack(x, [DOI]);
  expect((await problem(pipeline, 'rules:deleted')).detail).toMatch(/papers.*put back/);
  await pipeline.until(({ gaps }) => gaps[0]?.state === 'searched');
  const { searched, connections } = await x.stats();
  expect([...new Set(searched.map(({ query }) => query)), connections.length]).toEqual([DOI, 1]);
  const history = JSON.parse(
    (await pipeline.command('rules', 'list', '--history', '--json')).stdout,
  );
  expect(history.map(({ value, untilAt }) => [value, untilAt > 0])).toEqual([
    ['#fashion', false],
    [DOI, true],
    [DOI, false],
  ]);
});

it('keeps what "rules apply" has changed while the fetcher runs, also when Redis is emptied', async () => {
  const { pipeline, x, client, connected } = await scene();
  await pipeline.run('fetcher');
  await connected();
  await pipeline.command('rules', 'apply', '--track', 'cats');
  await x.addRules([{ value: 'dogs', tag: 'theirs' }]);
  await problem(pipeline, 'rules:added');
  expect(await values(x)).toEqual(['cats', 'dogs']);
  await client.flushall();
  await until(() => client.hexists('amba:rules', 'book'));
  await deleteBehindItsBack(x, ['cats']);
  await hasValues(x, 'cats', 'dogs');
});

it('knows its own rules by the data folder alone, and without that deletes none', async () => {
  const { x } = await scene();
  const variables = { TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token };
  const folder = forThisTest(new Pipeline(variables, {}, 'redis://127.0.0.1:1'));
  for (const word of ['cats', 'dogs']) await folder.command('rules', 'apply', '--track', word);
  expect(await values(x)).toEqual(['dogs']);
  rmSync(join(folder.folder, '.amba-twitter'), { recursive: true });
  const { stdout } = await folder.command('rules', 'apply', '--track', 'birds');
  expect(await values(x)).toEqual(['dogs', 'birds'].sort());
  expect(stdout).toContain(`rules delete ${(await x.stats()).rules[0].id}`);
});

it('after an upgrade tidies the rules that it ran with, and delivers under a renamed tag', async () => {
  const outputs = { ids: { ...idFile('ids'), tags: ['papers'] } };
  const { pipeline, x, client, arrived } = await scene({ settings: { outputs } });
  await x.addRules([{ value: DOI, tag: 'amba-twitter:old' }]);
  const [{ id }] = (await x.stats()).rules;
  const line = { data: { id: '1', text: '' }, matching_rules: [{ id, tag: 'amba-twitter:old' }] };
  await client.xadd('amba:lines', '*', 'lines', JSON.stringify(line));
  await client.hset('amba:coverage', 'until', Date.now() + 1);
  await pipeline.run('parser');
  await pipeline.until(({ outputs }) => outputs[0]?.detail?.includes('waiting for the fetcher'));
  await x.addRules([{ value: 'cats', tag: 'amba-twitter:track' }]);
  await pipeline.run('fetcher');
  await hasValues(x, `(${DOI})`, 'cats');
  await arrived(['1']);
});

it('delivers the tweets that waited while their tag was renamed, and no others', async () => {
  const settings = (tag) => ({
    rules: [{ tag, domains: ['doi.org'] }, STYLE],
    outputs: { ids: { ...idFile('ids'), tags: [tag] } },
  });
  const { pipeline, x, connected, reconfigure, written } = await scene({
    settings: settings('old'),
  });
  const fetcher = await pipeline.run('fetcher');
  await connected();
  await x.post(200);
  await pipeline.until(({ backlog }) => backlog === 200);
  await fetcher.stop();
  reconfigure(settings('new'));
  await pipeline.run('parser');
  const { matches } = await pipeline.until((now) => now.outputs[0] && now.backlog === 0 && now);
  expect(written()).toHaveLength(matches.old);
  expect([matches.old > 50, matches.style > 50]).toEqual([true, true]);
});

it("refuses a mistyped tag at the start and in doctor, and takes the account's own tags", async () => {
  const tagged = (tag) => ({ outputs: { ids: { ...idFile('ids'), tags: [tag] } } });
  const { pipeline, x, reconfigure } = await scene({ settings: tagged('pappers') });
  for (const command of [['up'], ['run', 'parser'], ['doctor']]) {
    const { code, stdout, stderr } = await pipeline.command(...command);
    expect([code, stdout + stderr]).toEqual([
      1,
      expect.stringMatching(/"pappers".*nearest is "papers"/),
    ]);
  }
  expect(await x.stats()).toMatchObject({ ruleWrites: 0, connections: [] });

  await x.addRules([{ value: 'cats', tag: 'theirs' }]);
  reconfigure(tagged('theirs'));
  expect(await pipeline.command('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('no output names these tags, whose tweets are billed: papers'),
  });
});

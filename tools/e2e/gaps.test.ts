import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '@amba/testing';
import { expect, it } from 'vitest';
import { idFile, scene } from './scene.ts';

/** Starts everything, and posts tweets while X refuses the stream. */
async function outage({ pipeline, x, connected, arrived }, count, countBefore = 0) {
  pipeline.start(['up', '--quiet']);
  await connected();
  await pipeline.worker(({ state }) => state === 'streaming');
  await arrived(await x.post(countBefore));
  await x.fault({ kind: 'refuse', error: 'html-503' });
  await x.fault({ kind: 'reset' });
  await pipeline.until(({ gaps }) => gaps[0]?.state === 'open' && gaps[0].cause.includes('503'));
  await x.post(count);
  await x.clearFaults();
  return (await x.ledger()).tweets;
}

const searchable = (tweets) => tweets.filter((tweet) => tweet.searchable).map(({ id }) => id);
const gapIs = (pipeline, state) =>
  pipeline.until(({ gaps }) => gaps.find((gap) => gap.state === state));

it("fills a gap by search, page by page, under the rule's tag", async () => {
  const outputs = { ids: { fields: ['id'], file: 'ids.txt', tags: ['papers'] } };
  const staged = await scene({ settings: { outputs } });
  const ids = searchable(await outage(staged, 400));
  expect(await gapIs(staged.pipeline, 'searched')).toMatchObject({ found: ids.length });
  await staged.arrived(ids);
  expect(ids.length).toBeGreaterThan(200);
  expect(await staged.pipeline.status()).toMatchObject({
    lastTweetAt: undefined,
    received: { today: ids.length },
  });
});

it('stops at the limit unasked; "gaps fill" says what it will do, and goes on from there', async () => {
  const staged = await scene({ settings: { gaps: { autoFillTweets: 150 } } });
  const { pipeline, x } = staged;
  const ids = searchable(await outage(staged, 400));
  expect(await gapIs(pipeline, 'partly searched')).toMatchObject({ found: 150 });
  const { searches } = await x.stats();
  const unconfirmed = await pipeline.command('gaps', 'fill');
  expect(unconfirmed).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('X bills every tweet'),
  });
  expect((await x.stats()).searches).toBe(searches);

  expect((await pipeline.command('gaps', 'fill', '--yes')).code).toBe(0);
  await staged.arrived(ids);
  const [gap] = JSON.parse((await pipeline.command('gaps', 'list', '--json')).stdout);
  expect(gap).toMatchObject({ state: 'searched', found: ids.length, recovered: ids.length });
  const csv = (await pipeline.command('gaps', 'list', '--csv')).stdout;
  expect(csv).toMatch(
    /^id,start,end,seconds,state,found,cause,why,recovered\n1,\d{4}-.*Z,.*,searched,/,
  );
});

it('counts as recovered only the tweets that it did not have', async () => {
  const staged = await scene();
  const { pipeline, arrived } = staged;
  const tweets = await outage(staged, 60, 120);
  const missed = searchable(tweets.slice(120));
  const gap = await gapIs(pipeline, 'searched');
  expect(gap).toMatchObject({ found: searchable(tweets).length, recovered: missed.length });
  expect(gap.found).toBeGreaterThan(gap.recovered);
  await arrived(missed);
});

it('searches a gap with the rules of its time, in the window that it shows first', async () => {
  const gaps = { autoFill: false };
  const { pipeline, x, connected, reconfigure, arrived } = await scene({ settings: { gaps } });
  await pipeline.run('parser');
  const first = await pipeline.run('fetcher');
  await connected();
  await pipeline.worker(({ lastByteAt }) => lastByteAt);
  // Windows are whole seconds on X's clock, so the two rules must begin in different ones.
  const laterAt = Date.now() + 2000;
  await first.stop();
  await x.post(40);
  const ids = searchable((await x.ledger()).tweets);
  await until(() => Date.now() > laterAt);
  reconfigure({ gaps, rules: [{ tag: 'style', hashtags: ['fashion'] }] });
  await pipeline.run('fetcher');
  await pipeline.until(({ gapCount }) => gapCount === 1);

  const { code, stdout } = await pipeline.command('gaps', 'fill', '--yes');
  expect([code, stdout]).toEqual([0, expect.stringContaining(`${ids.length} tweets recovered`)]);
  await arrived(ids);
  const shown = [...stdout.matchAll(/search (\S+ to \S+);/g)].map(([, window]) => window);
  const { searched } = await x.stats();
  const windows = searched.map(({ start_time, end_time }) => `${start_time} to ${end_time}`);
  expect(new Set(windows)).toEqual(new Set(shown));
  // The new rule is not searched for the time before it existed.
  const startOf = (text) => searched.find(({ query }) => query.includes(text)).start_time;
  expect(startOf('#fashion') > startOf('doi.org')).toBe(true);
});

it('fills a gap for one output while another has a backlog, also without INFO', async () => {
  const outputs = { ids: idFile('ids'), blocked: { fields: ['id'], file: 'blocked/ids.txt' } };
  const staged = await scene({ settings: { outputs, gaps: { overlap: '1ms' } } });
  const { pipeline, client, arrived } = staged;
  writeFileSync(join(pipeline.folder, 'blocked'), 'a file where a folder should be');
  const lines = Array.from({ length: 5000 }, (_, id) =>
    JSON.stringify({ data: { id: `${id + 1}`, text: 'a' } }),
  );
  writeFileSync(join(pipeline.folder, 'old.jsonl'), lines.join('\n'));
  expect((await pipeline.command('import', 'old.jsonl')).code).toBe(0);
  await client.call('ACL', 'SETUSER', 'default', '-info');
  await arrived(searchable(await outage(staged, 30)));
  expect((await pipeline.status()).backlog).toBeGreaterThan(5000);
});

it('leaves a long gap alone, and says so', async () => {
  const staged = await scene({ settings: { gaps: { autoFillLength: '10ms' } } });
  await outage(staged, 10);
  expect((await gapIs(staged.pipeline, 'not searched')).why).toContain('"gaps fill" can search');
  await until(() => staged.pipeline.output.includes('A gap in the collection is not filled'));
  expect((await staged.x.stats()).searches).toBe(0);
});

it('fills by backfill where the plan has it, and drops the overlap', async () => {
  const staged = await scene({
    settings: { x: { backfill: true } },
    simulator: { backfill: true },
  });
  const tweets = await outage(staged, 50);
  expect((await gapIs(staged.pipeline, 'filled')).why).toContain('backfill');
  await staged.x.fault({ kind: 'reset' });
  await staged.pipeline.until(({ outputs }) => outputs[0].repeats === 50);
  expect(staged.written()).toEqual(tweets.map(({ id }) => id));
  const { connections, searches } = await staged.x.stats();
  expect([connections.at(-1).query.backfill_minutes, searches]).toEqual(['1', 0]);
});

it('connects without backfill where the plan refuses it', async () => {
  const staged = await scene({ settings: { x: { backfill: true } } });
  await staged.arrived(searchable(await outage(staged, 20)));
  expect((await staged.x.stats()).connections.at(-1).query.backfill_minutes).toBeUndefined();
});

it('records the time after kill -9 and a restart of Redis, and none while the stream is quiet', async () => {
  const { pipeline, redis, connected } = await scene();
  const fetcher = await pipeline.run('fetcher');
  await connected();
  const first = await pipeline.worker(({ lastByteAt }) => lastByteAt);
  const { pid } = await pipeline.worker(({ lastByteAt }) => lastByteAt > first.lastByteAt + 500);
  expect((await pipeline.status()).gaps).toEqual([]);
  fetcher.child.kill('SIGSTOP');
  process.kill(pid, 'SIGKILL');
  const killedAt = Date.now();
  await fetcher.stop('SIGKILL');
  await redis.restart();
  await pipeline.run('fetcher');
  const gap = await pipeline.until(({ gaps }) => gaps.find(({ id }) => id === 1));
  expect(gap.cause).toContain('was killed');
  expect([gap.startAt > first.lastByteAt, gap.startAt <= killedAt, gap.endAt > killedAt]).toEqual([
    true,
    true,
    true,
  ]);
});

it('pauses at the budget, buys nothing for that gap, and resumes in the next period', async () => {
  const { pipeline, x, client, connected } = await scene({
    settings: { budget: { daily: 30 }, x: { backfill: true } },
    simulator: { backfill: true, cap: 35 },
  });
  pipeline.start(['up', '--quiet']);
  await connected();
  await x.post(30);
  await pipeline.until(({ problems }) => problems.some(({ key }) => key === 'x:budget'));
  await until(async () => !(await x.stats()).connected);
  await x.post(10);
  await pipeline.until(({ problems }) => problems.some(({ key }) => key === 'usage:80'));
  await client.del('amba:received');
  await connected(2);
  expect((await gapIs(pipeline, 'not searched')).why).toContain('budget');
  expect(await x.stats()).toMatchObject({ searches: 0, usage: 30 });
});

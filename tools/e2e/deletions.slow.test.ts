import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readTopic, sharedKafka, until } from '@amba/testing';
import { idFile, scene, uniqueTopic } from './scene.ts';

const collection = { path: 'c.sqlite' };

async function collected({ pipeline, x, connected }) {
  const workers = await Promise.all(['parser', 'fetcher'].map((role) => pipeline.run(role)));
  await connected();
  const ids = await x.post(20);
  await pipeline.until(({ collection, backlog }) => collection?.delivered === 20 && backlog === 0);
  const kept = async () =>
    (await pipeline.command('export', '--format=ids')).stdout.split('\n').filter(Boolean).sort();
  return { workers, ids: ids.sort(), kept };
}

test('only a whole answer removes tweets, from the collection and then from closed files', async () => {
  const raw = { format: 'raw', file: 'raw.jsonl.gz' };
  const settings = { collection, outputs: { ids: idFile('ids'), raw } };
  const stage = await scene({ settings, simulator: { timeScale: 0.1 } });
  const { pipeline, x, written } = stage;
  const { workers, ids, kept } = await collected(stage);
  const file = (name) => join(pipeline.folder, name);
  const rawLines = () => `${gunzipSync(readFileSync(file(raw.file)))}`.split('\n');
  const before = rawLines();
  writeFileSync(file('archive.jsonl'), `${before.join('\n')}{"data":{"id":"20","text":"real"}}\n`);
  await x.deleteTweets([ids[0], '20']);

  for (const [fault, error] of [
    ['job-failed', 'as failed'],
    ['unasked-id', 'not asked about'],
    ['half-line', 'names no tweet'],
    ['download-cut', 'the download at'],
  ]) {
    await x.complianceFault(fault);
    const { code, stderr } = await pipeline.command('deletions', 'check');
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(error) });
    expect(stderr).not.toContain('signature');
  }
  expect(await kept()).toEqual(ids);

  await x.clearFaults();
  const checked = await pipeline.command('deletions', 'check', '--json');
  expect(JSON.parse(checked.stdout)).toMatchObject({ reported: 1, removed: 1 });
  // The job whose download was cut was taken up again.
  expect((await x.stats()).compliance).toMatchObject({ jobs: 4, tokenLeaks: 0 });

  expect((await pipeline.command('import', 'archive.jsonl')).stderr).toContain('1 deleted on X');
  await stage.arrived(['20']);
  await pipeline.until(({ backlog }) => backlog === 0);
  const again = await pipeline.command('deletions', 'check', '--json');
  expect(JSON.parse(again.stdout)).toMatchObject({ skipped: 1, removed: 0 });
  expect(await kept()).toEqual([...ids.slice(1), '20'].sort());

  const refused = await pipeline.command('deletions', 'apply', raw.file);
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('a parser is writing'),
  });
  await Promise.all(workers.map((worker) => worker.stop()));
  writeFileSync(file('.ids.txt.rewriting'), 'what a crash left behind\n'.repeat(100));
  const applied = await pipeline.command('deletions', 'apply', raw.file, 'ids.txt');
  expect(applied).toMatchObject({ code: 0, stderr: '' });
  expect(written().sort()).toEqual([...ids.slice(1), '20'].sort());
  expect(rawLines().slice(0, 19)).toEqual(
    before.filter((line) => line && JSON.parse(line).data.id !== ids[0]),
  );
  expect(readdirSync(pipeline.folder).filter((name) => name.endsWith('.rewriting'))).toEqual([]);
}, 240_000);

test('the monitor warns of a lasting failure, then removes, and publishes after an outage', async () => {
  const [topic, { brokers }] = [uniqueTopic(), await sharedKafka()];
  const stage = await scene({
    settings: { collection, deletions: { topic }, x: { timeScale: 0.001 } },
    variables: () => ({ KAFKA_BROKERS: brokers }),
  });
  const { pipeline, x } = stage;
  const { ids, kept } = await collected(stage);
  await x.deleteTweets([ids[0]], 'protected');
  await x.complianceFault('download-refused');
  // The simulator's port stands for a broker that is out of order.
  const monitor = await pipeline.run('monitor', { KAFKA_BROKERS: new URL(x.url).host });
  const isWarned = (status) => JSON.stringify(status).includes('deletions:check');
  await pipeline.until(isWarned);
  await x.clearFaults();
  await pipeline.until((status) => !isWarned(status));
  expect(await kept()).toEqual(ids.slice(1));
  await pipeline.until((status) => JSON.stringify(status).includes('deletions:topic'));
  await monitor.stop();
  pipeline.start(['run', 'monitor']);
  const { key, value } = await until(async () => (await readTopic(brokers, topic))[0]);
  expect([key, JSON.parse(value)]).toMatchObject([
    ids[0],
    { action: 'remove', reason: 'protected' },
  ]);
}, 240_000);

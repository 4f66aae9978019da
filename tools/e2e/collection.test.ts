import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '@amba/testing';
import { idFile, scene } from './scene.ts';

const collection = { path: 'c.sqlite' };

function database({ folder }) {
  const opened = new DatabaseSync(join(folder, collection.path), { timeout: 5000 });
  onTestFinished(() => opened.close());
  return opened;
}

test('keeps what no output wants, and serves export and gaps list once all is stopped', async () => {
  const outputs = { collection: idFile('ids'), none: { ...idFile('none'), tags: ['other'] } };
  const { pipeline, x, redis, connected } = await scene({
    settings: { collection, outputs, otherTags: ['other'] },
  });
  const workers = await Promise.all(
    ['parser', 'monitor', 'fetcher'].map((role) => pipeline.run(role)),
  );
  await connected();
  const ids = await x.post(40);
  await pipeline.until(({ delivered, backlog }) => delivered === 40 && backlog === 0);
  const status = await pipeline.status();
  expect(status.outputs.map(({ name }) => name)).toEqual(['collection', 'none']);
  expect(status).toMatchObject({ delivered: 40, collection: { state: 'up', delivered: 40 } });

  await pipeline.command('restart', 'fetcher');
  await pipeline.until(({ gapCount }) => gapCount === 1);
  await Promise.all(workers.map((worker) => worker.stop()));
  await redis.kill();

  const [exported, gaps, overwriting] = await Promise.all([
    pipeline.command('export', '--since=1h', '--tag=papers', '--fields=id', '--file=out.txt'),
    pipeline.command('gaps', 'list', '--json'),
    pipeline.command('export', '--file', collection.path),
  ]);
  expect(exported).toMatchObject({ code: 0, stderr: '40 tweets written\n' });
  expect(readFileSync(join(pipeline.folder, 'out.txt'), 'utf8').trim().split('\n').sort()).toEqual(
    ids.toSorted(),
  );
  expect(JSON.parse(gaps.stdout)).toMatchObject([{ id: 1 }, { state: 'open' }]);
  const rules = database(pipeline).prepare(
    'SELECT DISTINCT tag, rule_id = id AS known FROM rules JOIN matches USING (tag)',
  );
  expect(rules.all()).toEqual([{ tag: 'papers', known: 1 }]);
  expect(overwriting).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is the collection'),
  });
});

test('a locked collection holds up no other output, and catches up; retention then empties it', async () => {
  const { pipeline, arrived, reconfigure } = await scene({ settings: { collection } });
  await pipeline.run('parser');
  await pipeline.until(({ collection }) => collection?.state === 'up');
  const holder = database(pipeline);
  await until(() => holder.prepare('PRAGMA user_version').get().user_version > 0);
  holder.exec('BEGIN IMMEDIATE');
  writeFileSync(join(pipeline.folder, 'old.jsonl'), '{"data":{"id":"1","text":"a"}}\n');
  await pipeline.command('import', 'old.jsonl');
  await arrived(['1']);
  const { workers } = await pipeline.until(
    (status) => status.collection.detail?.includes('write lock') && status,
  );
  expect(workers).toMatchObject([{ state: 'waiting', well: true }]);

  holder.exec('ROLLBACK');
  await pipeline.until(({ backlog }) => backlog === 0);
  const rows = () => holder.prepare('SELECT id, origin FROM tweets').all();
  expect(rows()).toEqual([{ id: '1', origin: 'import' }]);

  reconfigure({ collection: { ...collection, retention: '1s' } });
  await pipeline.run('monitor');
  await until(() => rows().length === 0);
});

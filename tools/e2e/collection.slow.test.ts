import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '@amba/testing';
import { scene } from './scene.ts';

const TWEETS = 12_000;

test('a parser that freezes with the write lock is replaced, and the other is left alone', async () => {
  const { pipeline } = await scene({ settings: { collection: { path: 'c.sqlite' } } });
  const line = (_, at) => JSON.stringify({ data: { id: `${at + 1}`, text: `word${at}` } });
  writeFileSync(
    join(pipeline.folder, 'old.jsonl'),
    Array.from({ length: TWEETS }, line).join('\n'),
  );
  const { id } = await pipeline.run('parser');
  await pipeline.run('monitor');
  const { pid } = await pipeline.worker((worker) => worker.id === id);
  const importing = pipeline.command('import', 'old.jsonl');
  await pipeline.until(({ collection }) => collection?.delivered);

  const database = new DatabaseSync(join(pipeline.folder, 'c.sqlite'), { timeout: 100 });
  onTestFinished(() => database.close());
  await until(() => {
    process.kill(pid, 'SIGSTOP');
    try {
      database.exec('BEGIN IMMEDIATE; ROLLBACK');
    } catch {
      return true;
    }
    process.kill(pid, 'SIGCONT');
    return false;
  });
  const other = await pipeline.run('parser');

  await importing;
  await pipeline.worker((worker) => worker.id === id && worker.restarts === 1, 60_000);
  await pipeline.until(({ backlog }) => backlog === 0, 60_000);
  expect(database.prepare('SELECT count(*) AS n FROM tweets').get().n).toBe(TWEETS);
  expect(database.prepare('PRAGMA integrity_check').get().integrity_check).toBe('ok');
  expect(await pipeline.worker((worker) => worker.id === other.id)).toMatchObject({ restarts: 0 });
}, 180_000);

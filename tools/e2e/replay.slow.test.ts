import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTopic, sharedKafka, until } from '@amba/testing';
import { scene, uniqueTopic } from './scene.ts';

const collection = { path: 'c.sqlite' };
const sorted = (ids) => ids.toSorted();

test('--replace mends a file while tweets arrive, and each is in the new files once', async () => {
  const outputs = (prefix) => ({
    out: { module: `${prefix}.mjs`, file: { path: 'out/t.txt', rotateSize: '1KB' } },
  });
  const { pipeline, x, connected, reconfigure } = await scene({
    settings: { collection, outputs: outputs('old') },
  });
  for (const prefix of ['old', 'new']) {
    writeFileSync(
      join(pipeline.folder, `${prefix}.mjs`),
      `export default ({ id }) => '${prefix} ' + id;`,
    );
  }
  const linesIn = (folder) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((file) => file.isFile() && !file.name.startsWith('.'))
      .flatMap(({ name }) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1));
  const [parser] = await Promise.all([pipeline.run('parser'), pipeline.run('fetcher')]);
  await connected();
  const ids = await x.post(300);
  await pipeline.until(({ delivered }) => delivered === 300);
  await parser.stop();
  reconfigure({ collection, outputs: outputs('new') });
  await pipeline.run('parser');

  let outcome;
  const replaying = pipeline
    .command('replay', 'out', '--replace')
    .then((ended) => (outcome = ended));
  await until(async () => ids.push(...(await x.post(1))) && outcome, { timeoutMs: 90_000 });
  await replaying;
  expect(outcome).toMatchObject({ code: 0 });
  await pipeline.until(({ delivered, backlog }) => delivered === ids.length && backlog === 0);
  expect(sorted(linesIn(join(pipeline.folder, 'out')))).toEqual(
    sorted(ids.map((id) => `new ${id}`)),
  );
  const aside = linesIn(/files are in (.+)/.exec(outcome.stderr)[1]);
  expect(aside.filter((line) => line.startsWith('old'))).toHaveLength(300);
}, 180_000);

test('a replay to Kafka that is killed goes on, with no Redis, and repeats nothing', async () => {
  const [{ brokers }, topic] = [await sharedKafka(), uniqueTopic()];
  const { pipeline, redis, reconfigure } = await scene({
    settings: { collection },
    variables: () => ({ KAFKA_BROKERS: brokers }),
  });
  const ids = Array.from({ length: 1500 }, (_, at) => `${at + 1}`);
  const lines = ids.map((id) =>
    JSON.stringify({ data: { id, text: '', created_at: '2027-01-01T00:00:00.000Z' } }),
  );
  writeFileSync(join(pipeline.folder, 'old.jsonl'), lines.join('\n'));
  const parser = await pipeline.run('parser');
  await pipeline.command('import', 'old.jsonl');
  await pipeline.until(({ collection }) => collection?.delivered === ids.length);
  await parser.stop();
  await redis.kill();

  // The module's process is a child of the command's.
  const killer = `import { existsSync, writeFileSync } from 'node:fs';
    export default ({ id }) => {
      if (['450', '1050'].includes(id) && !existsSync(id)) writeFileSync(id, ''), process.kill(process.ppid, 'SIGKILL');
      return id;
    };`;
  writeFileSync(join(pipeline.folder, 'killer.mjs'), killer);
  reconfigure({ collection, outputs: { events: { module: 'killer.mjs', kafka: { topic } } } });
  const replay = (...flags) => pipeline.command('replay', 'events', ...flags);
  expect((await replay()).code).toBe(null);
  expect((await replay('--since', '7d')).stderr).toContain('"replay events" is unfinished');
  expect((await replay()).code).toBe(null);
  expect(await replay()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('1,500 tweets written'),
  });
  expect(sorted((await readTopic(brokers, topic)).map(({ value }) => value))).toEqual(sorted(ids));
  expect(readdirSync(pipeline.folder).join()).not.toContain('.replay-');
}, 180_000);

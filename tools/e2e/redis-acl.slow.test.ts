// The ACL is the one in docs/operations.md, set by running the command that stands there.
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '@amba/testing';
import { expect, it } from 'vitest';
import { idFile, scene } from './scene.ts';

const root = join(import.meta.dirname, '../..');
const manual = readFileSync(join(root, 'docs/operations.md'), 'utf8');
const [command] = /redis-cli ACL SETUSER[^`]+/.exec(manual);

function restricted(settings) {
  const variables = ({ redis }) => {
    const reply = execSync(command.replace('redis-cli', `redis-cli -p ${redis.port}`));
    expect(String(reply)).toBe('OK\n');
    return { REDIS_URL: redis.url.replace('//', '//amba:secret@') };
  };
  return scene({ settings, variables });
}

it('the ACL holds exactly the commands that the source names', async () => {
  const { client } = await restricted();
  const known = await client.call('COMMAND', 'LIST');
  const folder = join(root, 'libs/redis/src');
  const source = readdirSync(folder)
    .filter((name) => !/\.(test|fixture)\./.test(name))
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join();
  const quoted = [...source.matchAll(/'([A-Z]+)'(?=(?:,\s+\[?'([A-Z]+)')?)/g)].flatMap(
    ([, name, sub]) => (known.includes(`${name}|${sub}`.toLowerCase()) ? `${name}|${sub}` : name),
  );
  const methods = [...source.matchAll(/(?:client|transaction)\s*\.([a-z]+)(?:Buffer)?\(/g)].map(
    ([, name]) => name,
  );
  const used = new Set([...quoted, ...methods, 'exec'].map((name) => name.toLowerCase()));
  const needed = known.filter((name) => used.has(name) && name !== 'info');
  expect(command.match(/(?<=\+)[\w|]+/g).sort()).toEqual(needed.sort());
});

it(
  'a pipeline and its commands work under that ACL, which has no INFO',
  { timeout: 180_000 },
  async () => {
    const settings = {
      outputs: { ids: idFile('ids'), old: idFile('old') },
      parser: { repeatWindow: 10, retireOutputsAfter: '2s' },
    };
    const { pipeline, x, client, connected, arrived, reconfigure } = await restricted(settings);
    async function run(...args) {
      const { code, stdout, stderr } = await pipeline.command(...args);
      expect(code, `${args.join(' ')}: ${stdout}${stderr}`).toBe(0);
      return stdout;
    }
    const up = pipeline.start(['up', '--parsers', '2']);
    await connected();
    await x.setRate(30);
    await until(() => pipeline.output.includes('[papers]'));

    const { id, pid } = await pipeline.worker(({ role }) => role === 'parser');
    process.kill(pid, 'SIGSTOP');
    await pipeline.worker((worker) => worker.id === id && worker.restarts > 0);
    await x.fault({ kind: 'close' });
    await pipeline.until(({ gaps }) => gaps.some(({ endAt, fillable }) => endAt && !fillable));
    await x.setRate(0);
    await x.sendLines(['{"broken', '{"broken too']);
    await pipeline.until(({ deadLetters }) => deadLetters > 0);
    await run('dead-letters', 'list');
    await run('dead-letters', 'replay');
    await pipeline.until(({ backlog, deadLetters }) => backlog === 0 && deadLetters > 0);
    await run('dead-letters', 'purge', '--yes');
    writeFileSync(join(pipeline.folder, 'in.jsonl'), '{"data":{"id":"20","text":"hello"}}\n');
    await run('import', 'in.jsonl');
    await arrived(['20']);
    await run('gaps', 'list');
    await run('gaps', 'fill', '--yes');
    await run('rules', 'plan');
    await run('health', 'monitor');
    expect(await run('doctor')).toMatch(/note Redis: it works, but this login may not use INFO/);

    reconfigure({ ...settings, outputs: { ids: idFile('ids') } });
    await run('restart', '--all');
    await pipeline.until(({ healthy, outputs }) => healthy && outputs.length === 1);
    await arrived(await x.post(30));
    const status = await until(async () => JSON.parse(await run('status', '--json')));
    expect(status.redis).toEqual({ limitBytes: 0 });
    const page = pipeline.output.match(/http:\/\/127\.0\.0\.1:\d+\/(?=")/g).at(-1);
    await until(async () => (await fetch(`${page}healthz`)).ok);
    expect(await up.stop()).toBe(0);
    expect((await pipeline.status()).restarts).toContainEqual(
      expect.objectContaining({ id, kind: 'stall' }),
    );

    const denied = (await client.call('ACL', 'LOG')).map(
      (entry) => entry[entry.indexOf('object') + 1],
    );
    expect(new Set(denied)).toEqual(new Set(['info']));
  },
);

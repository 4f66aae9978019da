import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { tempDir, workspaceRoot } from '@amba/testing';
import { cleanEnvironment, launch, shell } from './install-support.ts';
import { cloneInto, itWorks, SHOWN_TWEET, SLOW, STREAM_LINE } from './install.fixture.ts';

const clone = tempDir();
const consumer = tempDir();

beforeAll(() => cloneInto(clone), SLOW);

describe('a fresh clone', () => {
  it('runs the demo with npm start, and Ctrl-C leaves nothing', { timeout: SLOW }, async () => {
    // npm needs the developer's environment to find its registry; an empty variable counts as unset.
    const TMPDIR = tempDir();
    const noToken = { TWITTER_BEARER_TOKEN: '', TWITTER_BEARER_TOKEN_FILE: '', AMBA_CONFIG: '' };
    const env = { ...process.env, ...noToken, TMPDIR, MONITOR_PORT: '0' };
    const start = launch('npm start --prefer-offline -- --parsers 2', clone, env);
    await start.prints(/synthetic, and nothing is sent to X/);
    await start.prints(SHOWN_TWEET);
    const processes = () => shell('ps -A -ww -o args', clone);
    const status = () => shell('dist/amba-twitter.js status --json --demo || :', clone, env);
    const pids = async () => JSON.parse(await status()).workers.map(({ pid }) => pid);
    await expect.poll(pids, { timeout: 30_000 }).toHaveLength(4);
    expect(await processes()).toContain(TMPDIR);

    await start.stop('SIGINT');
    expect(readdirSync(TMPDIR).filter((name) => name.startsWith('amba'))).toEqual([]);
    expect(await processes()).not.toContain(TMPDIR);
  });
});

describe('the packed package', () => {
  let tarball;
  beforeAll(async () => {
    tarball = join(
      consumer,
      (await shell(`npm pack -s --pack-destination ${consumer}`, clone)).trim(),
    );
    writeFileSync(join(consumer, 'package.json'), '{ "type": "module" }');
    await shell(`npm install ${tarball}`, consumer);
  }, SLOW);

  it('is small, and carries the licences of what it bundles', () => {
    expect(statSync(tarball).size).toBeLessThan(1_500_000);
    const notices = join(consumer, 'node_modules/amba-twitter/dist/THIRD-PARTY-LICENSES.txt');
    expect(readFileSync(notices, 'utf8')).toMatch(/^kafkajs 2\.2\.4 \(MIT\)\n\n.*Permission is/ms);
  });

  it('exports schemas that accept its events', async () => {
    writeFileSync(join(consumer, 'tweets.jsonl'), STREAM_LINE);
    writeFileSync(
      join(consumer, 'check.js'),
      `import { createRequire } from 'node:module';
       import { json } from 'node:stream/consumers';
       import { ambaEventSchema } from 'amba-twitter/events';
       import { fromJSONSchema } from 'zod';
       const jsonSchema = createRequire(import.meta.url)('amba-twitter/event.schema.json');
       const event = await json(process.stdin);
       for (const schema of [ambaEventSchema, fromJSONSchema(jsonSchema)])
         console.log(schema.safeParse(event).success, schema.safeParse({ ...event, id: 1 }).success);`,
    );
    const line = 'node_modules/.bin/amba-twitter convert tweets.jsonl | node check.js';
    expect(await shell(line, consumer, cleanEnvironment())).toBe('true false\ntrue false\n');
  });

  it('exports types that a consumer can be checked against', async () => {
    writeFileSync(
      join(consumer, 'consumer.ts'),
      `import { ambaEventSchema, type AmbaEvent, type Transformer, type Tweet } from 'amba-twitter/events';
       const event: AmbaEvent = ambaEventSchema.parse({});
       export const transform: Transformer = (tweet: Tweet) => ({ id: tweet.id, of: event.id });
       // @ts-expect-error Ids are strings.
       export const ids: number[] = [event.id];
       // @ts-expect-error There is no such field.
       export const typo: Transformer = (tweet) => tweet.id.nope;`,
    );
    const tsc = join(workspaceRoot(), 'node_modules/.bin/tsc');
    const line = `"${tsc}" --strict --noEmit --skipLibCheck --module nodenext consumer.ts || :`;
    expect(await shell(line, consumer)).toBe('');
  });

  itWorks(join(consumer, 'node_modules/.bin'), join(consumer, 'node_modules/amba-twitter'));
});

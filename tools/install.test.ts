import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { readTopic, sharedKafka, startSimulator, tempDir, workspaceRoot } from '@amba/testing';
import { cleanEnvironment, launch, shell } from './install-support.ts';

const SLOW = 300_000;
const SHOWN_TWEET = /^\S+ \d{19} @synthetic/m;
const STREAM_LINE = JSON.stringify({
  data: {
    id: '1800000000000000001',
    text: 'A synthetic tweet',
    author_id: '7',
    entities: { urls: [{ url: 'https://t.co/x', expanded_url: 'https://doi.org/10.5555/1' }] },
  },
});

/** A repository of the working tree, since packing empties the dist folder that other tests use. */
const clone = tempDir();
const consumer = tempDir();
const globalPrefix = tempDir();
let globalInstall;

beforeAll(async () => {
  const git = `git --git-dir=${clone}/.git -c user.name=test -c user.email=test@example.org`;
  await shell('git init -q', clone);
  await shell(`${git} add -A && ${git} commit -qm test --no-gpg-sign -n`, workspaceRoot());
  await shell('git checkout -q .', clone);

  // The slowest step goes on beside the other tests; its failure is reported to those that need it.
  const install = `npm install -g --install-links --prefix ${globalPrefix} git+file://${clone}`;
  (globalInstall = shell(install, tempDir())).catch(() => {});
}, SLOW);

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

describe('a global install from a git URL', () => {
  beforeAll(() => globalInstall, SLOW);
  itWorks(join(globalPrefix, 'bin'), join(globalPrefix, 'lib/node_modules/amba-twitter'));
});

function itWorks(binFolder, packageFolder) {
  const command = join(binFolder, 'amba-twitter');

  it('converts an archive with the example transformer', async () => {
    const line = `echo '${STREAM_LINE}' | ${command} convert --module ${packageFolder}/examples/paper-links.mjs`;
    const record = JSON.parse(await shell(line, tempDir(), cleanEnvironment()));
    expect(record).toMatchObject({ id: '1800000000000000001', dois: ['10.5555/1'] });
  });

  it('runs the demo', { timeout: SLOW }, async () => {
    const demo = launch(`${command} demo`, tempDir(), cleanEnvironment());
    await demo.prints(SHOWN_TWEET);
    expect(await demo.stop('SIGINT')).toBe(0);
  });

  it('collects with up', { timeout: SLOW }, async () => {
    const [{ brokers }, simulator] = await Promise.all([sharedKafka(), startSimulator()]);
    onTestFinished(simulator.stop);
    const [folder, topic] = [tempDir(), randomUUID()];
    const settings = { rules: [{ preset: 'publishers' }], outputs: { all: { kafka: { topic } } } };
    writeFileSync(join(folder, 'amba-twitter.yaml'), JSON.stringify(settings));
    const env = cleanEnvironment({
      TWITTER_API_URL: simulator.url,
      TWITTER_BEARER_TOKEN: simulator.token,
      KAFKA_BROKERS: brokers,
    });
    const up = launch(`${command} up`, folder, env);
    await up.prints(/connected to X/);
    await simulator.post(20);
    await expect.poll(() => readTopic(brokers, topic), { timeout: 60_000 }).toHaveLength(20);
    expect(await up.stop('SIGINT')).toBe(0);
  });
}

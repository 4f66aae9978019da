import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { readTopic, sharedKafka, startSimulator, tempDir, workspaceRoot } from '@amba/testing';
import { cleanEnvironment, launch, shell } from './install-support.ts';

export const SLOW = 300_000;
export const SHOWN_TWEET = /^\S+ \d{19} @synthetic/m;
export const STREAM_LINE = JSON.stringify({
  data: {
    id: '1800000000000000001',
    text: 'A synthetic tweet',
    author_id: '7',
    entities: { urls: [{ url: 'https://t.co/x', expanded_url: 'https://doi.org/10.5555/1' }] },
  },
});

/** Makes a repository of the working tree, since packing empties the dist folder that tests use. */
export async function cloneInto(clone) {
  const git = `git --git-dir=${clone}/.git -c user.name=test -c user.email=test@example.org`;
  await shell('git init -q', clone);
  await shell(`${git} add -A && ${git} commit -qm test --no-gpg-sign -n`, workspaceRoot());
  await shell('git checkout -q .', clone);
}

/** The tests that every kind of installation must pass. */
export function itWorks(binFolder, packageFolder) {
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

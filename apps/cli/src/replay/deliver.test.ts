import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileOutput } from '@amba/files';
import { formatOf } from '@amba/formats';
import { tempDir } from '@amba/testing';
import { deliver } from './deliver.ts';

const stored = (id) => ({ position: id, tweet: { id: `${id}` } });
const ALL = [1, 2, 3, 4, 5, 6, 7];

/** A replay of seven tweets, in pages of three and writes of two, to a real file. */
function rig() {
  const path = join(tempDir(), 'out.txt');
  const state = {
    cursor: { after: -1, open: [], outcomes: { written: 0, skipped: 0, failed: 0 } },
    ids: ALL,
  };
  /** `step` is called before and after each save and each write. */
  async function run(step = () => {}, signal = new AbortController().signal) {
    const output = await fileOutput.open(fileOutput.settings.parse(path), { timeoutMs: 15_000 });
    await output.maintain();
    return deliver(structuredClone(state.cursor), {
      output: {
        plan: async () => ({ ...(await output.plan()), maxBytes: 6 }),
        write: (...args) => (step(), output.write(...args).finally(step)),
      },
      format: formatOf(({ tweet }) => tweet.id),
      *pagesAfter(after) {
        const left = state.ids.filter((id) => id > after).map(stored);
        while (left.length > 0) yield left.splice(0, 3);
      },
      find: (id) => (state.ids.includes(Number(id)) ? stored(id) : undefined),
      save: (cursor) => (step(), (state.cursor = JSON.parse(JSON.stringify(cursor)))),
      warn: expect.unreachable,
      signal,
    }).finally(() => output.close());
  }
  const written = () =>
    existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n').map(Number) : [];
  return { run, written, state };
}

const crashAt = (steps) => () => {
  if (steps-- === 0) throw new Error('crash');
};

test.each([...Array(15).keys()])(
  'after a crash at step %d, and another, each tweet is there once',
  async (at) => {
    const { run, written } = rig();
    await expect(run(crashAt(at))).rejects.toThrow('crash');
    await expect(run(crashAt(at % 2))).rejects.toThrow('crash');
    expect(await run()).toBe(true);
    expect(written()).toEqual(ALL);
  },
);

test('a stop finishes the page in hand, and leaves no intent', async () => {
  const { run, written, state } = rig();
  const stop = new AbortController();
  expect(await run(() => stop.abort(), stop.signal)).toBe(false);
  expect(state.cursor).toEqual({
    after: 3,
    open: [],
    outcomes: { written: 3, skipped: 0, failed: 0 },
  });
  await run();
  expect(written()).toEqual(ALL);
});

test('a tweet that was deleted during an interruption is not written', async () => {
  const { run, written, state } = rig();
  await expect(run(crashAt(1))).rejects.toThrow('crash');
  state.ids = [1, 3, 4];
  await run();
  expect(written()).toEqual([1, 3, 4]);
});

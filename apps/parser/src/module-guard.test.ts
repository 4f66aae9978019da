import { expect, test } from 'vitest';
import { formatOf } from '@amba/formats';
import { FAILURES_FOR_OUTAGE, ModuleGuard } from './module-guard.ts';

const entry = (id, more) => ({
  id: `${id}-0`,
  lines: [Buffer.from(JSON.stringify({ data: { id: String(id), text: '' } }))],
  origin: 'live',
  receivedAt: 0,
  ...more,
});
const entries = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => entry(from + at));

/** A guard whose module fails on the tweets that `module.isBad` picks. */
function rig(isBad, stream = []) {
  const [module, replayed] = [{ isBad }, []];
  const format = formatOf(({ tweet }) => {
    if (module.isBad(Number(tweet.id))) throw new Error('no');
    return tweet.id;
  });
  const ports = {
    lookAhead: async (after) =>
      stream.filter(({ id }) => parseInt(id) > parseInt(after)).slice(0, 20),
    replay: async (letters) => letters.map(({ id }) => (replayed.push(id), id)),
  };
  const guard = new ModuleGuard({ name: 'out', tags: { accepts: () => true }, format }, ports);
  const lettersOf = async (batch) => (await guard.map(batch)).settlement().deadLetters.length;
  return { module, replayed, lettersOf };
}

test('failures in a row become an outage, and their letters wait with the rest', async () => {
  const { module, replayed, lettersOf } = rig(() => true, entries(1, 30));
  for (const one of entries(1, FAILURES_FOR_OUTAGE - 1)) expect(await lettersOf([one])).toBe(1);
  for (let tries = 0; tries < 3; tries++) {
    await expect(lettersOf([entry(10)])).rejects.toThrow('fails on every tweet');
  }
  expect(replayed).toEqual(entries(1, 9).map(({ id }) => `${parseInt(id)}.out`));
  module.isBad = () => false;
  expect(await lettersOf([entry(10)])).toBe(0);
});

test('a tweet that arrives twice and fails twice is one dead letter', async () => {
  const { replayed, lettersOf } = rig(() => true, entries(1, 30));
  await lettersOf([entry(1), entry(1, { id: '2-0', origin: 'search' })]);
  await expect(lettersOf(entries(3, 20))).rejects.toThrow('fails on every tweet');
  expect(new Set(replayed)).toEqual(new Set(['1.out']));
});

test('one good tweet in the batch, or between batches, means that there is no outage', async () => {
  const { lettersOf } = rig((id) => id !== 1 && id !== 51);
  expect(await lettersOf(entries(1, 50))).toBe(49);
  expect(await lettersOf([entry(51)])).toBe(0);
  expect(await lettersOf(entries(52, 60))).toBe(9);
});

test('a run of bad tweets, however long, gives way to a good one behind it', async () => {
  const { lettersOf } = rig((id) => id !== 70, entries(1, 100));
  await expect(lettersOf(entries(1, 20))).rejects.toThrow();
  await expect(lettersOf(entries(1, 20))).rejects.toThrow();
  expect([await lettersOf(entries(1, 20)), await lettersOf(entries(21, 60))]).toEqual([20, 40]);
});

test('replayed letters that fail again are no outage', async () => {
  const letters = entries(1, 50).map((one) => ({ ...one, letter: one.id, output: 'out' }));
  expect(await rig(() => true).lettersOf(letters)).toBe(50);
});

import { expect, test } from 'vitest';
import { readAnswer } from './answer.ts';
import { runCheck } from './check.ts';

const event = (id, rest = {}) =>
  Buffer.from(JSON.stringify({ id, action: 'delete', reason: 'deleted', ...rest }));

test.each([event('3'), event(undefined), Buffer.from('{"id":"2'), Buffer.from('<html>')])(
  'the line %s voids the whole answer',
  (odd) => expect(() => readAnswer([event('1'), odd], new Set(['1', '2']))).toThrow('none of that'),
);

test('an unknown action or reason removes nothing, and a numeric id keeps its digits', () => {
  const id = '1234567890123456789';
  const numeric = Buffer.from(`{"id":${id},"action":"delete","reason":"protected"}`);
  const lines = [event('1', { action: 'keep' }), event('1', { reason: 'new' }), numeric];
  expect(readAnswer(lines, new Set(['1', id]))).toEqual({
    deletions: [{ id, reason: 'protected' }],
    unknown: 2,
  });
});

test('the action scrub_geo takes the place, and an edit is neither a deletion nor unknown', () => {
  const lines = [
    event('1', { action: 'scrub_geo', reason: 'geo_scrubbed' }),
    event('2', { action: 'rehydrate', reason: 'tweet_edited' }),
  ];
  expect(readAnswer(lines, new Set(['1', '2']))).toEqual({
    deletions: [{ id: '1', reason: 'scrub_geo' }],
    unknown: 0,
  });
});

test('a check that is stopped at any step goes on, with no job too many and nothing unwiped', async () => {
  for (let stopAt = 1, stopped = true; stopped; stopAt++) {
    const [jobs, removed, unwiped] = [[], new Set(), new Set()];
    let [saved, steps] = [undefined, 0];
    const pause = async () => {
      if (++steps === stopAt) throw new Error('stopped');
    };
    const x = {
      address: 'x',
      isSimulator: async () => false,
      isPassing: () => true,
      createJob: async () => ({ id: jobs.push(undefined) - 1 }),
      upload: async ({ id }, ids) => pause().then(() => (jobs[id] = ids)),
      statusOf: async ({ id }) => (jobs[id] ? 'complete' : 'created'),
      download: async ({ id }) => [event(jobs[id][0])],
    };
    const store = {
      readCheck: async () => structuredClone(saved?.check),
      readQuestion: async () => saved.question,
      saveCheck: async (check, question) => (saved = structuredClone({ check, question })),
      idsAfter: async (after) => {
        const id = ['1', '2', '3', '4', '5'].find((id) => id > after);
        return { ids: id ? [id] : [], skipped: 0, last: id };
      },
      async applyDeletions([{ id }]) {
        for (const set of [removed, unwiped]) set.add(id);
        await pause();
        return { done: 1, removed: 1, changed: 0 };
      },
      wipe: () => pause().then(() => unwiped.clear()),
    };
    const run = () => runCheck({ x, store, pause, now: () => 1 }, { timeScale: 1, idsPerJob: 2 });
    const check = await run().catch(run);
    stopped = steps >= stopAt;
    expect(jobs).toEqual([['1', '2'], ['3', '4'], ['5']]);
    expect([[...removed], [...unwiped]]).toEqual([['1', '3', '5'], []]);
    expect(check).toMatchObject({ asked: 5, reported: 3, finishedAt: 1 });
  }
});

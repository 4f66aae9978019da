import { expect, test, vi } from 'vitest';
import { awaitCollection, setAsideBetweenWrites } from './starting-point.ts';

const idle = (delivered) => ({ name: 'out', state: 'up', backlog: 0, delivered });
const waiting = (state) => ({ name: 'out', state, backlog: 1, waitingSince: 50, delivered: 1 });

test.each([
  ['an idle output', [idle(1), idle(1)], 100, 1],
  ['a busy one', [waiting('up'), idle(2), idle(2)], 101, 1],
  ['one that wrote during the move', [idle(1), idle(2), idle(2), idle(2)], 102, 2],
  ['one that may have', [idle(1), waiting('up'), idle(2), idle(2)], 102, 2],
  ['one whose tweets wait for a parser', [waiting('unserved'), waiting('unserved')], 49, 1],
])('sets aside the files of %s', async (_, states, queuedBy, moves) => {
  let at = 100;
  const look = async () => ({ at: at++, outputs: [states.shift()] });
  const move = vi.fn(async () => {});
  expect(await setAsideBetweenWrites('out', { move }, look)).toBe(queuedBy);
  expect(move).toHaveBeenCalledTimes(moves);
});

test('waits until the collection is past the starting point', async () => {
  const oldest = [40, 50, 51, 60];
  await awaitCollection(50, async () => ({
    collection: { state: 'up', waitingSince: oldest.shift() },
  }));
  expect(oldest).toEqual([60]);
});

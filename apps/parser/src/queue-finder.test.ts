import { expect, test, vi } from 'vitest';
import { fingerprintOf, QueueFinder } from './queue-finder.ts';

const destination = { kind: 'kafka', topic: 'events', partitions: 3 };
const output = { tags: ['a', 'b'], transformer: { format: 'raw' }, destination };

test.each([
  [{ tags: ['b', 'a'] }, true],
  [{ destination: { ...destination, partitions: 6 } }, true],
  [{ tags: ['a'] }, false],
  [{ tags: undefined }, false],
  [{ transformer: { format: 'ids' } }, false],
  [{ destination: { ...destination, topic: 'other' } }, false],
  [{ destination: { kind: 'file', pathAsWritten: 'events' } }, false],
])('with %j it is the same output: %s', (change, same) => {
  expect(fingerprintOf({ ...output, ...change }) === fingerprintOf(output)).toBe(same);
});

test('a parser does not go on once its output has another queue', async () => {
  const [answers, onMoved] = [['old', 'old', 'new'], vi.fn()];
  const finder = new QueueFinder({ new: output }, async () => [answers.shift()], onMoved);
  expect([await finder.find(), await finder.find()]).toEqual([['old'], ['old']]);
  await expect(finder.find()).rejects.toThrow('has a new queue');
  expect(onMoved).toHaveBeenCalledOnce();
});
